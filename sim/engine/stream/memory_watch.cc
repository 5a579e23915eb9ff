// Reads the resident size, and words the refusal.
#include "sim/engine/stream/memory_watch.h"

#include <fmt/core.h>

#include "sim/base/error.h"
#include "sim/base/host.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

constexpr uint64_t kStepsPerCheck = 1 << 16;

}  // namespace

void MemoryWatch::check() {
  steps_left_ = kStepsPerCheck;
  if (max_bytes_ == 0) return;
  const uint64_t resident = resident_bytes();
  if (resident <= max_bytes_) return;
  throw InputError(fmt::format(
      "the scenario outgrew --max-memory {}: {} are in use. Memory follows the items that are live "
      "or cached at once, and the sessions, for each policy. Raise --max-memory, give fewer "
      "policies, or lower --subscribers, --queue, --cpus, --rx-ring, --preallocate or "
      "--capacity; in a trace, look for frees that are missing",
      format_quantity(max_bytes_, Unit::bytes), rounded(static_cast<double>(resident), "B")));
}

}  // namespace zonesim

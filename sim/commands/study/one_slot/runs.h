// Runs the forwarding loop, a packet at a time, on the library's own caches. Only the items' zone
// has the slot; mbufs and clusters have the same policy without one.
#pragma once

#include <span>

#include "sim/commands/study/forwarding/timing.h"
#include "sim/commands/study/one_slot/figures.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::one_slot {

inline constexpr uint32_t kCapacity = 256;  // per CPU: two buckets of 128, the most in 2008
inline constexpr uint64_t kCountedLaps = 64;

struct SlotTrial {
  size_t policy;
  size_t slot;
  std::span<const int> cores;
  std::span<const forwarding::WireFrame> frames;
};

// Both make zones of their own, and throw CannotMeasure.
Counts count(const SlotTrial& run, forwarding::Sessions& sessions);
// Nanoseconds per packet on each core, with slabs from `arena`.
double sample(const SlotTrial& run, forwarding::Sessions& sessions, Arena& arena);

}  // namespace zonesim::one_slot

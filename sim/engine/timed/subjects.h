// One timing sample of the library: a window replayed on zones made for that sample alone.
#pragma once

#include <span>
#include <vector>

#include "sim/engine/timed/arena.h"
#include "sim/engine/timed/item_sizes.h"
#include "sim/engine/timed/window.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

struct Experiment {
  Window window;
  std::vector<TimedZone> zones;
  std::vector<int> cores;  // by thread
  uint64_t warm_laps = 1;
  uint64_t laps = 1;  // that are timed
};

// What the timed loop calls.
enum class Through : uint8_t {
  cache,  // uzone::Cache
  zone,   // uzone::Zone
  model,  // the simulator's own caches, for a policy that those two cannot run
};

// `policies` has one entry for each zone. All samples of a round place the items and the loop's
// code in the same way, and each round places them anew. Returns the processor time of a lap, in
// nanoseconds summed over the threads, or throws CannotMeasure.
double sample_lap(const Experiment& experiment, std::span<const PolicySpec> policies,
                  Through through, Arena& arena, size_t round);

}  // namespace zonesim

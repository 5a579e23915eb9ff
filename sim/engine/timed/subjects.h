// One timing sample of the library: a window replayed on zones made for that sample alone.
//
// Zones that lasted would keep their luck in physical pages and cache sets through every sample,
// and a policy would then differ from itself by more than its interval.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "sim/engine/timed/item_sizes.h"
#include "sim/engine/timed/window.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

struct Experiment {
  Window window;
  std::vector<TimedZone> zones;
  std::vector<int> cores;  // by thread
  std::chrono::nanoseconds least_sample;
};

// Both return nanoseconds per lap, or throw CannotMeasure.
double sample_cache(const Experiment& experiment, const PolicySpec& policy);
double sample_zone(const Experiment& experiment, uint32_t capacity);

}  // namespace zonesim

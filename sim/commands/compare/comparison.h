// The answer to "which policy is best?": counts, timing and a verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"

namespace zonesim {

// The same policies at other capacities.
struct CapacityCurves {
  std::vector<std::vector<PolicyResult>> results;  // by capacity, then by policy
  std::optional<uint64_t> first_events;            // if only the start of the input was played
};

struct Comparison {
  CountedRun run;
  std::optional<Timing> timing;
  std::optional<std::string> verdict;  // one sentence; empty if nothing was counted
  bool too_light = false;
  std::vector<std::string> suggested_options;  // if too light, and if any were found
  std::optional<CapacityCurves> curves;        // for a page only
};

}  // namespace zonesim

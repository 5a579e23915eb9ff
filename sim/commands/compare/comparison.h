// The answer to "which policy is best?": counts, timing and a verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"
#include "sim/report/estimate.h"

namespace zonesim {

// The same policies at other capacities.
struct CapacityCurves {
  std::vector<std::vector<PolicyResult>> results;  // by capacity, then by policy
  std::optional<uint64_t> first_events;            // if only the start of the input was played
};

// DPDK's releases hold different amounts at one `size`, so which wins depends on what is held
// equal.
struct ReleaseComparison {
  std::vector<PolicyResult> equal_size;
  std::vector<PolicyResult> equal_capacity;  // the same releases, in the same order
};

// Options under which an input that is too light makes enough trips.
struct Suggestion {
  std::vector<std::string> words;    // to append to the command line; none if nothing helped
  std::vector<std::string> changes;  // what they alter of the router itself, such as "topology"
};

struct Comparison {
  CountedRun run;
  std::optional<Timing> timing;
  std::optional<std::string> verdict;    // empty if nothing was counted
  std::optional<Suggestion> suggestion;  // if the input is too light to judge trips
  std::optional<EstimateReport> estimate;
  std::optional<ReleaseComparison> releases;
  std::optional<CapacityCurves> curves;  // for a page only
};

}  // namespace zonesim

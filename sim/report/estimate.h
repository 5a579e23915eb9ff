// Estimated times in a report, apart from all that was counted or measured.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/engine/estimate/estimate.h"
#include "sim/render/document.h"
#include "sim/render/json.h"

namespace zonesim {

struct EstimateReport {
  struct Row {
    // How far the estimate for the timed router lies above its measured time; -0.2 is 20% below.
    std::optional<double> error() const;

    std::string policy;
    TimeEstimate estimate;
    // Of the router that was timed, which may have fewer CPUs.
    std::optional<double> measured_ns = {};
    std::optional<TimeEstimate> timed_estimate = {};
  };

  UnitCosts costs = {};
  bool is_trace = false;
  uint64_t cpus = 0;
  uint64_t timed_cpus = 0;
  std::vector<Row> rows = {};
};

// A row for each policy of the run, in its order, or none if there is no estimate. `timed` is the
// same policies counted on the router that was timed, if any was; it may be `run` itself. The
// caller adds each row's measured_ns.
EstimateReport estimate_report(const CountedRun& run, const UnitCosts& costs,
                               const CountedRun* timed = nullptr);

// Without rows, these add nothing and return null.
void add_estimate(Document& document, const EstimateReport& report);
Json to_json(const EstimateReport& report);

}  // namespace zonesim

// Time per packet, as counts multiplied by costs.
#pragma once

#include <optional>

#include "sim/engine/counted/counts.h"
#include "sim/engine/estimate/costs.h"

namespace zonesim {

// Per packet, or per call of a trace, summed over the CPUs.
struct TimeEstimate {
  struct Term {
    double count = 0;
    double ns = 0;
  };

  double ns() const;

  ByCostKind<Term> terms;
};

// Empty if the cache model did not run, if nothing was counted, or if a cost is unknown.
std::optional<TimeEstimate> estimate_time(const PolicyResult& result, const UnitCosts& costs);

}  // namespace zonesim

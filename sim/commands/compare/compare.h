// The work of `compare`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/commands/compare/comparison.h"
#include "sim/engine/timed/timed.h"
#include "sim/input/input.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

struct CompareOptions {
  // Asked for only when timing starts, after all the counting. Without it, nothing is timed.
  std::function<TimingOptions()> timing;
  // With these, a time is always estimated. Without, only when there are more CPUs than were timed.
  std::optional<UnitCosts> costs;
};

// The input must allow several passes.
Comparison compare(const Input& input, const Scenario& scenario, const CompareOptions& options);

}  // namespace zonesim

// The work of `compare`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/commands/compare/comparison.h"
#include "sim/engine/timed/timed.h"
#include "sim/input/input.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

// The input must allow several passes. Without `timing`, nothing is timed.
Comparison compare(const Input& input, const Scenario& scenario,
                   std::optional<TimingOptions> timing);

}  // namespace zonesim

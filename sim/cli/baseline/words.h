// The change from a baseline, for people.
#pragma once

#include <string>
#include <vector>

#include "sim/cli/baseline/change.h"
#include "sim/render/document.h"

namespace zonesim {

// Why --max-regression fails, a line for each cause. Empty if it passes, or was not given.
std::vector<std::string> gate_failures(const BaselineChange& change);

// What was not compared, and why.
std::vector<std::string> baseline_gaps(const BaselineChange& change);

Document baseline_section(const BaselineChange& change);

}  // namespace zonesim

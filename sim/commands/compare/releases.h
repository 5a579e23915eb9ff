// Counts DPDK releases both at equal `size` and at equal capacity.
#pragma once

#include <optional>
#include <string>

#include "sim/commands/compare/comparison.h"
#include "sim/input/input.h"

namespace zonesim {

// Empty unless the scenario's policies have two DPDK rules or more. The size is the first one's.
std::optional<ReleaseComparison> compare_releases(const Input& input, const Scenario& scenario);

// Which makes fewer trips, either way.
std::string on_releases(const ReleaseComparison& releases);

}  // namespace zonesim

// Counts DPDK releases both at equal `size` and at equal capacity.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/commands/compare/comparison.h"

namespace zonesim {

// The policies to count: each release at the first one's size, and then each at equal capacity.
// Empty unless the scenario's policies have two DPDK rules or more.
std::vector<std::string> releases_to_compare(const Scenario& scenario);
// From the results of those policies.
std::optional<ReleaseComparison> compare_releases(const std::vector<PolicyResult>& results);

// Which makes fewer trips, either way.
std::string on_releases(const ReleaseComparison& releases);

}  // namespace zonesim

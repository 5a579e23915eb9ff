// Turns limits into the words of DPDK and FreeBSD.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/commands/size/sizing.h"
#include "sim/engine/counted/counts.h"

namespace zonesim {

// A zone's min_limit without recovery, which neither platform has.
using LimitFinder = std::function<std::optional<uint64_t>(const PolicySpec&, size_t zone)>;

// For the platform whose stack was modelled. A trace gets those whose policies were asked for, or
// else all.
std::vector<PlatformSetting> platform_settings(const CountedRun& run,
                                               const LimitFinder& find_limit);

}  // namespace zonesim

// Which platforms get lines to paste, and at what cache size.
#pragma once

#include <span>
#include <string>

#include "sim/commands/size/sizing.h"
#include "sim/commands/size/zone_tapes.h"

namespace zonesim {

// Fills in the sizing's targets and cache_reason. They are the platforms whose policies were asked
// for, or else the current ones of the modelled stack; a trace may be from either stack.
void choose_targets(Sizing& sizing, const ZoneTapes& calls);

// Of platforms that take the same lines, such as "DPDK 22.11 to 26.07".
std::string joint_name(std::span<const std::string> platforms);

}  // namespace zonesim

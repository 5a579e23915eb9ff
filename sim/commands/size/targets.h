// Which platforms get lines to paste, and at what cache size.
#pragma once

#include "sim/commands/size/sizing.h"
#include "sim/commands/size/zone_tapes.h"

namespace zonesim {

// Fills in the sizing's targets and cache_reason. They are the platforms whose policies were asked
// for, or else the current ones of the modelled stack; a trace may be from either stack.
void choose_targets(Sizing& sizing, const ZoneTapes& calls);

}  // namespace zonesim

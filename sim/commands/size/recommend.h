// From what a run needed to a limit that is safe to deploy. docs/reference/size.md has the reasons.
#pragma once

#include "sim/commands/size/sizing.h"

namespace zonesim {

// The sizing has its targets and its exact limits. `demand` is empty for a trace, and with no
// input.
Recommendation recommend(const Sizing& sizing, const Demand& demand, size_t result, size_t zone);

}  // namespace zonesim

// Says which policy to use, by how much, and whether it matters, from measured times.
#pragma once

#include <string>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"

namespace zonesim {

std::string time_verdict(const CountedRun& run, const Timing& timing);

// What would settle the ratios that are still open. Empty if none is.
std::string how_to_settle(const Timing& timing);

}  // namespace zonesim

// Judges a set of results.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"

namespace zonesim {

// One sentence on one or more results. Failures decide before trips, and trips within 1% are a tie.
std::string verdict(std::span<const PolicyResult> results, const std::optional<Timing>& timing);

}  // namespace zonesim

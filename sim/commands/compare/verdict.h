// Judges a set of results.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"

namespace zonesim {

// A sentence or two on one or more results. Failures decide first, then time. Without a timing it
// is trips, and those within 1% are a tie.
std::string verdict(const CountedRun& run, const std::optional<Timing>& timing);

}  // namespace zonesim

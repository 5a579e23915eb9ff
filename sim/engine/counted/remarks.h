// What the user should know of a run, beside its counts.
#pragma once

#include <string>

#include "sim/engine/counted/counts.h"

namespace zonesim {

// Fills in the run's doubts, warnings and caveats.
void add_remarks(CountedRun& run);

// "cannot start: rings need N", and how much of that lies in caches.
std::string cannot_start_text(const Scenario& scenario, const PolicyResult& result);

}  // namespace zonesim

// Counts each policy again at other capacities.
#pragma once

#include "sim/commands/compare/comparison.h"
#include "sim/engine/counted/counts.h"
#include "sim/input/input.h"

namespace zonesim {

// The same with no limits, timeline or cache model.
Scenario for_trips_alone(Scenario scenario);

// One more pass for each capacity, on as many cores as there are. A policy's `size` gives way
// to the capacity. Limits are lifted, since
// policies that fail differently carry different loads.
CapacityCurves capacity_curves(const Input& input, const CountedRun& run);

}  // namespace zonesim

// Counts each policy again at other capacities, and draws its trips against them.
#pragma once

#include "sim/engine/counted/counts.h"
#include "sim/input/input.h"
#include "sim/render/document.h"

namespace zonesim {

// One more pass for each capacity, on as many cores as there are. A policy's `size` gives way to
// the capacity. Limits are lifted, since policies that fail differently carry different loads.
LineChart capacity_chart(const Input& input, const CountedRun& run);

}  // namespace zonesim

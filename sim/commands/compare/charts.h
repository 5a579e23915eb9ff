// The charts on the page of a comparison.
#pragma once

#include "sim/commands/compare/comparison.h"
#include "sim/render/document.h"

namespace zonesim {

// Each needs its part of the comparison: the curves, or the timing.
LineChart capacity_chart(const Comparison& comparison);
RatioChart ratio_chart(const Comparison& comparison);

}  // namespace zonesim

// --precision and --max-time, for the commands that time things.
#pragma once

#include "sim/commands/command.h"
#include "sim/commands/progress_bar.h"
#include "sim/engine/timed/paired.h"

namespace zonesim {

inline constexpr CommandOption kPrecisionOption = {
    "precision", "PERCENT", "Sample until each ratio of times is known this closely [2%]"};
inline constexpr CommandOption kMaxTimeOption = {
    "max-time", "TIME", "Stop sampling after this long, even if a ratio is still unsure"};

// Throws UsageError. The bar outlives the plan, and shows its progress.
SamplingPlan sampling_plan(const Request& request, std::chrono::nanoseconds usual_time,
                           const ProgressBar& bar);

}  // namespace zonesim

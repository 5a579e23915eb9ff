#include "sim/commands/sampling_options.h"

#include <fmt/core.h>

#include <algorithm>

namespace zonesim {

SamplingPlan sampling_plan(const Request& request, std::chrono::nanoseconds usual_time,
                           const ProgressBar& bar) {
  using std::chrono::nanoseconds;
  constexpr nanoseconds kShortest = std::chrono::milliseconds(1);
  constexpr nanoseconds kLongest = std::chrono::hours(24);
  SamplingPlan plan;
  plan.precision = request.share(kPrecisionOption.name, 0.001, 1).value_or(plan.precision);
  plan.max_time = nanoseconds(
      request.quantity(kMaxTimeOption.name, Unit::nanoseconds, kShortest.count(), kLongest.count())
          .value_or(usual_time.count()));
  plan.progress = [&bar, most = plan.max_time](const SamplingProgress& now) {
    using Seconds = std::chrono::duration<double>;
    bar.show(Seconds(now.elapsed) / most,
             fmt::format("timing: {} of {} settled, {:.0f} s", now.settled, now.comparisons,
                         Seconds(now.elapsed).count()));
  };
  return plan;
}

}  // namespace zonesim

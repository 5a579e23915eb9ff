#include "sim/engine/timed/sampling.h"

#include <algorithm>

namespace zonesim {

double sample_laps(const RunLaps& run, std::chrono::nanoseconds least) {
  // A few short laps say little about many, so the count grows by steps.
  constexpr double kMostGrowth = 100;

  uint64_t laps = 1;
  std::chrono::nanoseconds elapsed = run(laps);
  // Short runs count too. Discarding them would keep only the slow ones, and bias the result.
  while (elapsed < least) {
    const double missing = static_cast<double>((least - elapsed).count()) /
                           static_cast<double>(std::max<int64_t>(elapsed.count(), 1));
    const auto more = static_cast<uint64_t>(std::min(missing, kMostGrowth) * laps) + 1;
    elapsed += run(more);
    laps += more;
  }
  return static_cast<double>(elapsed.count()) / static_cast<double>(laps);
}

}  // namespace zonesim

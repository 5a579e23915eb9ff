#include "sim/commands/study/forwarding/timing.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/sampling.h"

namespace zonesim::forwarding {

std::chrono::nanoseconds run_lanes(std::span<const int> cores, uint64_t laps,
                                   const LaneWork& work) {
  std::atomic<bool> served = true;
  const std::chrono::nanoseconds elapsed = run_pinned(cores, [&](size_t lane) {
    if (!work(lane, laps)) served = false;
  });
  if (!served) throw CannotMeasure("a zone ran out of memory");
  return elapsed;
}

double sample_lanes(std::span<const int> cores, const Effort& effort, const LaneWork& work) {
  constexpr uint64_t kWarmUpLaps = 4;  // enough to touch every item that a cache holds
  run_lanes(cores, kWarmUpLaps, work);
  return sample_laps([&](uint64_t laps) { return run_lanes(cores, laps, work); },
                     effort.least_sample);
}

std::string gain_text(const Estimate& before, const Estimate& after) {
  return fmt::format("{:+.1f}%{}", gain_percent(before, after),
                     ties(before, after) ? " (a tie)" : "");
}

void describe_timing(const Effort& effort, std::span<const Estimate> times, StudyResult& result) {
  constexpr double kWideInterval = 0.2;  // of the median
  result.setup.push_back(fmt::format(
      "A time is the median of {} interleaved samples of at least {} ms, each on new zones and "
      "pinned threads, with its {:.0f}% interval. Rows that are compared are sampled back to back, "
      "and each such set is scaled to its usual level, so an interval leaves out what slows them "
      "alike. A gain is in throughput. Two times tie if their "
      "intervals overlap or they differ by under 3%.",
      effort.rounds, effort.least_sample.count(), 100 * times.front().confidence));
  const size_t wide = std::ranges::count_if(times, [](const Estimate& time) {
    return time.high - time.low > kWideInterval * time.median;
  });
  if (4 * wide < times.size()) return;
  result.warnings.push_back(
      fmt::format("{} of {} intervals are wider than {:.0f}% of their median, so a tie may hide a "
                  "real difference. Run the whole study on an idle machine.",
                  wide, times.size(), 100 * kWideInterval));
}

}  // namespace zonesim::forwarding

#include "sim/commands/study/forwarding/timing.h"

#include <atomic>

#include "sim/engine/timed/paired.h"
#include "sim/engine/timed/pinned.h"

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

double sample_lanes(std::span<const int> cores, const LaneWork& work) {
  constexpr uint64_t kWarmUpLaps = 4;  // enough to touch every item that a cache holds
  run_lanes(cores, kWarmUpLaps, work);
  return sample_laps([&](uint64_t laps) { return run_lanes(cores, laps, work); },
                     std::chrono::milliseconds(1));
}

}  // namespace zonesim::forwarding

// Timing the forwarding loop on pinned cores, and comparing the times.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "sim/commands/study/forwarding/forwarder.h"
#include "sim/commands/study/result/result.h"
#include "sim/engine/timed/statistics.h"

namespace zonesim::forwarding {

struct Effort {
  size_t rounds;
  std::chrono::milliseconds least_sample;
};

// Does a lane's work `laps` times over. False if out of memory.
using LaneWork = std::function<bool(size_t lane, uint64_t laps)>;

// Both run lane i on cores[i], at once, and throw CannotMeasure.
std::chrono::nanoseconds run_lanes(std::span<const int> cores, uint64_t laps, const LaneWork& work);
// Nanoseconds per lap, after a warm-up.
double sample_lanes(std::span<const int> cores, const Effort& effort, const LaneWork& work);

// In each lap every lane forwards all of `frames`; then one of its sessions comes and one goes.
// The arguments outlive the result.
template <Calls kCalls, class ThreadPorts>
LaneWork forwarding_work(std::span<ThreadPorts> ports, Sessions& sessions,
                         std::span<const WireFrame> frames, size_t burst) {
  return [=, &sessions](size_t lane, uint64_t laps) {
    const RcuThread registered;
    Forwarder<ThreadPorts, kCalls> forwarder(ports[lane], sessions, burst);
    for (uint64_t lap = 0; lap < laps; ++lap) {
      if (!forwarder.forward(frames) || !sessions.churn(lane)) return false;
    }
    return true;
  };
}

// The throughput that a change adds, in percent, from the times before and after it.
inline double gain_percent(const Estimate& before, const Estimate& after) {
  return 100 * (before.median / after.median - 1);
}

inline bool is_gain(const Estimate& before, const Estimate& after) {
  return after.median < before.median && !ties(before, after);
}

// "+4.0%", or "+4.0% (a tie)".
std::string gain_text(const Estimate& before, const Estimate& after);

// Adds how the times were taken to the set-up, and a warning if they are too scattered to judge by.
void describe_timing(const Effort& effort, std::span<const Estimate> times, StudyResult& result);

}  // namespace zonesim::forwarding

// Timing the forwarding loop on pinned cores.
#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "sim/commands/study/forwarding/forwarder.h"

namespace zonesim::forwarding {

// Room for the slabs of a sample's zones. Little of it is ever touched.
inline constexpr size_t kArenaBytes = size_t{64} << 20;

// Does a lane's work `laps` times over. False if out of memory.
using LaneWork = std::function<bool(size_t lane, uint64_t laps)>;

// Both run lane i on cores[i], at once, and throw CannotMeasure.
std::chrono::nanoseconds run_lanes(std::span<const int> cores, uint64_t laps, const LaneWork& work);
// Nanoseconds per lap, over a millisecond, after a warm-up.
double sample_lanes(std::span<const int> cores, const LaneWork& work);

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

}  // namespace zonesim::forwarding

// Measures the rates, frame sizes and steering of the packets that a router would be offered.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/input/stream/packet.h"
#include "sim/router/options.h"

namespace zonesim {

// Packets and bits a second. The peaks of the two need not coincide.
struct PeakRate {
  double pps = 0;
  double bps = 0;
};

struct TrafficProfile {
  struct SizeClass {
    uint32_t from;  // wire bytes, inclusive
    uint32_t to;
    uint64_t packets = 0;
  };
  static constexpr std::array<const char*, 3> kSteerings = {"queue0", "session", "flow"};

  uint64_t packets = 0;
  uint64_t wire_bytes = 0;
  uint32_t smallest = 0;
  uint32_t largest = 0;
  std::vector<SizeClass> sizes;
  // Empty if the input is shorter than the window.
  std::optional<PeakRate> mean;
  std::optional<PeakRate> peak_1ms;
  std::optional<PeakRate> peak_1s;
  std::vector<std::array<uint64_t, kSteerings.size()>> cpus;  // packets under each steering
  uint64_t seed = 0;
  bool scaled = false;  // by --speed, --loop or --subscribers
};

// Reads the stream to its end. CPUs are chosen by the router model's own code.
TrafficProfile profile_traffic(PacketStream& stream, const RouterOptions& router);

}  // namespace zonesim

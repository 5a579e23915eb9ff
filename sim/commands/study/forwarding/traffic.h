// The frames that arrive: UDP from one subscriber to another, the same on every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace zonesim::forwarding {

using WireFrame = std::vector<uint8_t>;  // without the FCS

// 64 bytes; 64, 594 and 1514 in the ratio 7:4:1; 1514.
enum class FrameSizes : uint8_t { small, mixed, full };

inline constexpr size_t kLapFrames = 384;  // whole bursts of up to 64, and whole mixes

std::vector<WireFrame> make_traffic(FrameSizes sizes);
double mean_bytes(std::span<const WireFrame> frames);

}  // namespace zonesim::forwarding

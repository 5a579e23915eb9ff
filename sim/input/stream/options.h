// The options that say how an input is read and scaled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zonesim {

using MacAddress = uint64_t;  // the first byte on the wire is bits 40 to 47

// Accepts 00:11:22:aa:bb:cc, 00-11-22-aa-bb-cc and 0011.22aa.bbcc.
std::optional<MacAddress> parse_mac(std::string_view text);
std::string format_mac(MacAddress mac);

inline constexpr uint64_t kMaxSubscribers = 4'000'000;
inline constexpr uint64_t kMaxLoops = 1'000'000'000;
inline constexpr uint64_t kMaxTimeNs = (uint64_t{1} << 62) - 1;  // 146 years
inline constexpr double kMinSpeed = 1e-6;
inline constexpr double kMaxSpeed = 1e9;

struct InputOptions {
  // Copies of a capture's traffic, or a workload's number of subscribers. 0 leaves it as it is.
  uint64_t subscribers = 0;
  double speed = 1;   // divides arrival times; rounded to millionths, then used as an integer
  uint64_t loop = 1;  // how many times the input is played
  uint64_t seed = 1;
  uint64_t port_bits_per_second = 10'000'000'000;  // spaces missing or equal timestamps
  std::vector<MacAddress> access_macs;             // concentrators: frames from them go down
  std::string filter;                              // a tcpdump expression, or empty
  std::vector<std::string> later_files;  // rotated captures that follow the input, in order
};

}  // namespace zonesim

// What the half-flush study counts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"

namespace zonesim::half_flush {

// DPDK 22.11's cache holds 1.5 times its size, so kSize gives it the published real capacity.
inline constexpr uint32_t kSize = 256;
inline constexpr uint32_t kCapacity = 384;

inline constexpr uint32_t kCliffRefill = 64;
inline constexpr uint32_t kCliffSize = 128;

// The three policies on the same calls.
struct RuleCounts {
  Counts old_rule;
  Counts half_rule;
  Counts adaptive;
};

enum class Shape : uint8_t { shaped, pipelined, control };  // a control decides no outcome

struct Traffic {
  std::string name;
  Shape shape;
  RuleCounts equal_size;
  RuleCounts equal_capacity;
};

// One driver's batches, at each of several configured sizes.
struct SizeCurve {
  struct Point {
    uint32_t size;
    RuleCounts counts;
  };
  uint32_t rx_refill;
  uint32_t tx_free;
  std::vector<Point> points = {};  // with kCliffSize - 1 and kCliffSize among them
};

struct Figures {
  uint64_t enough_trips;  // traffic on which neither DPDK rule makes as many is not judged
  uint64_t curve_packets = 0;
  std::vector<Traffic> traffic = {};
  std::vector<SizeCurve> curves = {};
};

inline bool is_heavy_enough(const RuleCounts& rules, uint64_t enough_trips) {
  return rules.old_rule.trips_after_fill() >= enough_trips ||
         rules.half_rule.trips_after_fill() >= enough_trips;
}

}  // namespace zonesim::half_flush

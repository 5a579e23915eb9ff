// What the half-flush study counts, and how it is judged.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/commands/study/shared/study.h"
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

inline constexpr uint32_t kPatternBulk = 32;

// Calls on one CPU, each a bulk of kPatternBulk: true allocates, false frees.
using Pattern = std::vector<bool>;

// Allocates `depth` objects, frees them all, and so on.
Pattern sawtooth(uint32_t depth, uint64_t calls);
// Allocates or frees with equal chance, unless nothing is live.
Pattern random_walk(uint64_t calls);

Traffic measure_pattern(std::string name, const Pattern& pattern);

// Runs the two DPDK rules and `adaptive` on the counted engine.
Figures measure(const StudyOptions& options);

inline constexpr double kPublishedGain = 48.0 / 20;
inline constexpr double kPublishedLoss = 2;
inline constexpr double kEnoughShare = 0.75;  // of a published factor, to count as reproduced
inline constexpr double kCliffStep = 1.5;     // in trips, from one size to the next below

// How many times fewer objects the half rule moves than the old.
double gain(const RuleCounts& rules);
// How many times as many trips it makes.
double loss(const RuleCounts& rules);

// The gain, the pipeline's loss and the cliff, in that order.
std::vector<Finding> judge(const Figures& figures);

std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

}  // namespace zonesim::half_flush

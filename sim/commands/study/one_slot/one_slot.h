// What the one-slot study counts and measures, and how it is judged.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/commands/study/forwarding/timing.h"
#include "sim/commands/study/shared/study.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::one_slot {

// Figures are indexed by these two, in this order.
inline constexpr std::array<const char*, 3> kPolicies = {"uma-2008", "uma", "adaptive"};
inline constexpr std::array<const char*, 3> kSlots = {"none", "global", "cpu"};
inline constexpr size_t kUma2008 = 0, kUma = 1, kAdaptive = 2;
inline constexpr size_t kNoSlot = 0, kGlobalSlot = 1, kCpuSlot = 2;

inline constexpr double kPublishedGain = 100 * (21.0 / 17 - 1);  // percent

template <class T>
using ByPolicyAndSlot = std::array<std::array<T, kSlots.size()>, kPolicies.size()>;

struct Counts {
  double allocations = 0;  // per packet, in all three zones
  double avoided = 0;      // of those, served by the slot
  size_t items = 0;        // distinct ones handed out
  size_t mbufs = 0;
  size_t clusters = 0;
};

// One number of cores and one kind of traffic.
struct Case {
  size_t cores;
  std::string packets;
  double frame_bytes;                      // the mean
  ByPolicyAndSlot<Estimate> ns = {};       // per packet, on each core
  ByPolicyAndSlot<TimeRatio> ratios = {};  // to the same policy with no slot
};

struct Figures {
  ByPolicyAndSlot<Counts> one_core = {};
  std::optional<ByPolicyAndSlot<Counts>> two_cores = {};
  std::vector<Case> cases = {};
};

inline constexpr uint32_t kCapacity = 256;  // per CPU: two buckets of 128, the most in 2008
inline constexpr uint64_t kCountedLaps = 64;

struct SlotTrial {
  size_t policy;
  size_t slot;
  std::span<const int> cores;
  std::span<const forwarding::WireFrame> frames;
};

// Both run the forwarding loop, a packet at a time, on the library's own caches, in zones of their
// own. Only the items' zone has the slot. They throw CannotMeasure.
Counts count(const SlotTrial& run, forwarding::Sessions& sessions);
// Nanoseconds per packet on each core, with slabs from `arena`.
double sample(const SlotTrial& run, forwarding::Sessions& sessions, Arena& arena);

std::string case_name(const Case& one);

// The thresholds that `judge` applies, for the set-up.
std::string judging_rules();
std::vector<Finding> judge(const Figures& figures);
std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

}  // namespace zonesim::one_slot

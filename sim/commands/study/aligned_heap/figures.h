// What the study counts and measures, as plain values.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/commands/study/aligned_heap/defeat.h"
#include "sim/commands/study/aligned_heap/heap/heap.h"
#include "sim/engine/timed/paired.h"

namespace zonesim::aligned_heap {

// What serves the aligned vectors.
enum Subject : uint8_t { kOriginal, kRoundUp, kPadded, kZone, kSubjects };
inline constexpr std::array<std::string_view, kSubjects> kSubjectNames = {"original", "round-up",
                                                                          "padded", "zone"};

// Beside a zone the heap has no aligned requests, so its search makes no difference.
constexpr heap::Search search_of(Subject subject) {
  if (subject == kRoundUp) return heap::Search::round_up;
  return subject == kPadded ? heap::Search::padded : heap::Search::original;
}

// The unaligned record that a tunnel keeps. Each range has every multiple of 4 modulo 64 once.
// Alignment leaves gaps of up to 68 bytes of data: small records can fill them, large ones cannot.
struct Records {
  std::string_view name;
  uint32_t least;
  uint32_t most;
};
inline constexpr std::array<Records, 2> kRecords = {{{"small", 8, 68}, {"large", 72, 132}}};

struct Progress {
  uint64_t tunnels = 0;
  heap::Stats stats = {};

  double per_attempt() const {
    return stats.attempts == 0 ? 0 : static_cast<double>(stats.considered) / stats.attempts;
  }
};

struct TunnelRun {
  std::vector<Progress> progress;  // from the start, at 1,000 tunnels, each doubling, and the end
  bool stopped = false;            // by the budget
  double overhead = 0;             // bytes per tunnel, beyond those asked for and live
  double vector_clocks = 0;        // per call
  double alloc_clocks = 0;         // vectors included
  double free_clocks = 0;
};

enum Step : uint8_t { kAllocate, kAllocateAndWrite, kFree, kSteps };

// The vectors' calls with nothing between them.
struct VectorCost {
  std::array<Estimate, kSteps> clocks = {};
  std::array<TimeRatio, kSteps> over_zone = {};  // paired
  double first_free = 0;  // clocks, with the page faults in a new zone's buckets
  double bytes = 0;       // per vector
  double faults = 0;      // per thousand vectors
};

struct Scale {
  uint64_t tunnels;
  std::array<VectorCost, kSubjects> costs = {};
};

struct Figures {
  std::array<std::array<TunnelRun, kSubjects>, kRecords.size()> runs;
  size_t tunnel_rounds = 0;
  std::vector<Scale> scales;  // ascending
  std::vector<Call> defeat_once;
  std::vector<Call> defeat_lasting;
  double core_share = 1;  // of the time that the measurements took, the part spent running
};

}  // namespace zonesim::aligned_heap

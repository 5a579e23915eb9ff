// What the aligned-heap study counts and measures, and how it is judged.
#pragma once

#include <uzone/zone/options.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/commands/study/aligned_heap/heap/heap.h"
#include "sim/commands/study/shared/study.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::aligned_heap {

// A 4-byte length, then IPv4, UDP and GTP-U headers that start on a cache line.
inline constexpr uint32_t kVectorBytes = 4 + 20 + 8 + 8;
inline constexpr uint32_t kVectorAlign = 64;
inline constexpr uint32_t kVectorOffset = 4;

inline void* alloc_vector(heap::Heap& heap) {
  return heap.alloc(kVectorBytes, kVectorAlign, kVectorOffset);
}

// For a zone of vectors that takes its slabs from `arena`, as the heaps take their memory. As with
// a heap, the vectors that are still live end with it.
inline uzone::ZoneOptions vector_zone(Arena& arena) {
  return {.name = "vectors",
          .size = kVectorBytes,
          .align = kVectorAlign,
          .align_offset = kVectorOffset,
          .context = &arena,
          .map_pages = Arena::take,
          .may_leak = true};
}

// The time-stamp counter, in which mheap reports its costs. Where there is no such counter, a clock
// is a nanosecond. Neither the compiler nor the processor moves work across a reading.
inline uint64_t read_clocks() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
#ifdef __x86_64__
  __builtin_ia32_lfence();
  const uint64_t now = __builtin_ia32_rdtsc();
  __builtin_ia32_lfence();
#else
  const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
#endif
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return now;
}

struct Call {
  enum class Kind : uint8_t { vector, plain, free };
  Kind kind;
  uint32_t argument = 0;  // a plain request's bytes, or the index of the call to undo

  bool operator==(const Call&) const = default;
};

// The bounds of the exhaustive search. Plain requests take every multiple of 4 from 8.
inline constexpr size_t kMostCalls = 4;
inline constexpr uint32_t kLargestPlain = 128;

// Repeats `calls` on an empty heap that starts on a cache line. Returns, for each round, how many
// free blocks its vectors examined and could not use.
std::vector<uint64_t> rejections(heap::Search search, std::span<const Call> calls, size_t rounds);

// A sequence defeats round-up if the padded search never rejects a block, while round-up rejects
// one in the last round, and at least one for every two rounds. Over many rounds that is a bin
// filling with misaligned blocks.
// Returns the one with fewest calls, and then fewest bytes; empty if the bounds hold none.
std::vector<Call> smallest_defeat(size_t rounds);

// "alloc(40); alloc(40, align 64, offset 4); free(call 1)"
std::string describe(std::span<const Call> calls);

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

inline constexpr uint32_t kLeastScratch = 16;
inline constexpr uint32_t kMostScratch = 48;
inline constexpr uint32_t kTableEntry = 64;

// The Arena that run_tunnels needs.
size_t bytes_for_tunnels(uint64_t tunnels);

// Creates tunnels until there are `tunnels`, or the heap has considered `budget` blocks, and then
// deletes them. Every subject gets the same calls. Throws CannotMeasure.
TunnelRun run_tunnels(Arena& arena, Subject subject, const Records& records, uint64_t tunnels,
                      uint64_t budget);

// For each of `sizes`, which ascend, a new heap or zone allocates that many vectors and frees them,
// oldest first. A sample is one filling, or as many as take about a millisecond. Samples move on
// through the arena, so that a small size gains nothing from warm caches; it has room for
// bytes_for_tunnels() of the largest size. Adds the method to `result`. Throws CannotMeasure.
std::vector<Scale> time_vectors_alone(Arena& arena, std::span<const uint64_t> sizes,
                                      SamplingPlan plan, StudyResult& result);

inline constexpr double kCrawling = 100;  // blocks per attempt, above which a search crawls
inline constexpr double kDirect = 1.005;  // and below which they print as 1.00
inline constexpr double kMostClocks = 300;

// In order: the original search crawls, the padded one does not, round-up can be defeated, and
// whether the padded search's clocks are normal.
std::vector<Finding> judge(const Figures& figures);

std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

// Warns if another program shared the core, since the time-stamp counter counts that time too.
std::vector<std::string> warnings(const Figures& figures);

std::vector<StudyTable> tables(const Figures& figures);
std::vector<Block> charts(const Figures& figures);

}  // namespace zonesim::aligned_heap

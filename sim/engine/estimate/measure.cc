#include "sim/engine/estimate/measure.h"

#include <sys/mman.h>
#include <unistd.h>
#include <uzone/zone/depot/backend.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "sim/engine/cache/model_cache.h"
#include "sim/engine/limits/homes.h"
#include "sim/engine/timed/pinned.h"
#include "sim/scenario/policy_spec.h"
#include "sim/scenario/touches.h"

namespace zonesim {
namespace {

using Clock = std::chrono::steady_clock;
using Origin = UnitCost::Origin;
using Order = std::vector<uint32_t>;

constexpr size_t kMiB = 1 << 20;
constexpr size_t kSamples = 15;

template <class Work>
double ns_each(size_t count, Work work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count() /
         static_cast<double>(count);
}

// Samples are short, so that few are interrupted, and the median passes over those.
double median(std::span<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <class Sample>
double median_on(int core, Sample sample) {
  std::array<double, kSamples> samples{};
  run_pinned({&core, 1}, [&](size_t /*thread*/) {
    for (double& ns : samples) ns = sample();
  });
  return median(samples);
}

// One call under that policy. Single calls come in runs, as a burst's do.
double call_ns(int core, const char* policy_text, size_t bulk) {
  constexpr size_t kRun = 32;
  constexpr size_t kRounds = 1024;
  const PolicySpec policy = parse_policy(policy_text, Scenario().capacity);
  HomeItems source{Placement()};
  ModelBackend backend({.geometry = policy.geometry()}, source);
  const auto cache = std::make_unique<ModelCache>(*policy.info, backend);
  std::vector<void*> items(bulk == 1 ? kRun : bulk);
  const size_t rounds = bulk == 1 ? kRounds / kRun : kRounds;
  return median_on(core, [&] {
    return ns_each(2 * kRounds, [&] {
      for (size_t round = 0; round < rounds; ++round) {
        if (bulk == 1) {
          for (void*& item : items) item = cache->alloc();
          for (void* item : items) cache->free(item);
        } else if (cache->alloc_bulk(items)) {
          cache->free_bulk(items);
        }
      }
    });
  });
}

// Where a program may push a line out of every cache itself.
#if defined(__x86_64__)
constexpr bool kCanFlush = true;
void flush_line(const volatile void* line) {
  __builtin_ia32_clflush(const_cast<const void*>(line));
}
void wait_for_flushes() { __builtin_ia32_mfence(); }
#elif defined(__aarch64__)
constexpr bool kCanFlush = true;
void flush_line(const volatile void* line) {
  asm volatile("dc civac, %0" : : "r"(line) : "memory");
}
void wait_for_flushes() { asm volatile("dsb sy" : : : "memory"); }
#else
constexpr bool kCanFlush = false;
void flush_line(const volatile void* /*line*/) {}
void wait_for_flushes() {}
#endif

// On huge pages where the kernel gives them, as a pool is.
class LineBuffer {
 public:
  explicit LineBuffer(size_t bytes)
      : bytes_(bytes),
        memory_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw CannotMeasure("there is no memory to time cache lines in");
    madvise(memory_, bytes, MADV_HUGEPAGE);
  }
  LineBuffer(const LineBuffer&) = delete;
  LineBuffer& operator=(const LineBuffer&) = delete;
  ~LineBuffer() { munmap(memory_, bytes_); }

  size_t lines() const { return bytes_ / kCacheLineBytes; }

  void write_all() {
    for (size_t line = 0; line < lines(); ++line) word(line) = line;
  }

  void flush(std::span<const uint32_t> lines) {
    for (const uint32_t line : lines) flush_line(&word(line));
    wait_for_flushes();
  }

  // No address depends on a load, so the misses overlap, as those of a burst's buffers do.
  double touch_ns(std::span<const uint32_t> order) {
    return ns_each(order.size(), [&] {
      for (const uint32_t line : order) word(line) = word(line) + 1;
    });
  }

 private:
  volatile uint64_t& word(size_t line) {
    return static_cast<uint64_t*>(memory_)[line * (kCacheLineBytes / sizeof(uint64_t))];
  }

  size_t bytes_;
  void* memory_;
};

// In no order that a prefetcher could follow.
Order shuffled(size_t lines) {
  Order order(lines);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::minstd_rand(lines));
  return order;
}

size_t host_cache_bytes(int name, uint64_t otherwise) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : otherwise;
}

// Lap after lap, so each line is found in the nearest cache that holds them all.
double resident_line_ns(int core, size_t bytes) {
  LineBuffer buffer(bytes);
  const Order order = shuffled(buffer.lines());
  return median_on(core, [&] { return buffer.touch_ns(order); });
}

// Lines that have just been flushed. Failing that, lines from the first eighth of a buffer, after
// the rest has pushed them out of every cache.
double cold_line_ns(int core, size_t llc_bytes) {
  constexpr size_t kPerSample = 2048;
  LineBuffer buffer(kCanFlush ? 16 * kMiB : std::clamp(4 * llc_bytes, 64 * kMiB, 512 * kMiB));
  const Order order = shuffled(buffer.lines() / (kCanFlush ? 1 : 8));
  size_t done = 0;
  return median_on(core, [&] {
    if (done == 0) buffer.write_all();
    const auto lines = std::span(order).subspan(kPerSample * done++, kPerSample);
    buffer.flush(lines);
    return buffer.touch_ns(lines);
  });
}

// Two threads take turns at the same lines. Empty if the machine is too busy to let them.
std::optional<double> remote_line_ns(std::span<const int> two_cores, size_t l2_bytes) {
  constexpr size_t kLinesPerTurn = 512;
  constexpr size_t kMostTurns = 200;
  constexpr size_t kFirstTurns = 2;  // which fault the pages in
  LineBuffer buffer(l2_bytes / 2);
  Order order = shuffled(buffer.lines());
  order.resize(std::min(order.size(), kLinesPerTurn));
  std::vector<double> samples(kMostTurns);
  std::atomic<size_t> turns = 0;
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(300);
  run_pinned(two_cores, [&](size_t thread) {
    for (size_t turn = thread; turn < kMostTurns; turn += 2) {
      for (uint64_t waits = 0; turns != turn; ++waits) {
        if (Clock::now() > deadline) return;
        back_off(waits);
      }
      samples[turn] = buffer.touch_ns(order);
      ++turns;
    }
  });
  if (turns < kFirstTurns + kSamples) return std::nullopt;
  return median(std::span(samples).subspan(kFirstTurns, turns - kFirstTurns));
}

}  // namespace

UnitCosts measure_costs(UnitCosts given) {
  if (std::ranges::all_of(given.all, &UnitCost::is_known)) return given;
  const std::vector<int> cores = cores_to_time_on();
  const int core = cores.front();
  const auto fill = [&](CostKind kind, auto measure) {
    if (!given[kind].is_known()) given[kind] = {std::max(measure(), 0.0), Origin::measured};
  };

  // With no cache, every call is a trip that moves its objects.
  constexpr size_t kBulk = 32;
  const double hit = call_ns(core, kDefaultPolicy, 1);
  const double miss = call_ns(core, "none", 1);
  const double object = (call_ns(core, kDefaultPolicy, kBulk) - hit) / (kBulk - 1);
  fill(CostKind::call, [&] { return hit; });
  fill(CostKind::object, [&] { return object; });
  fill(CostKind::trip, [&] { return miss - hit; });
  constexpr size_t kBucket = 256;
  fill(CostKind::moved, [&] { return (call_ns(core, "none", kBucket) - miss) / (kBucket - 1); });

  const size_t l2 = host_cache_bytes(_SC_LEVEL2_CACHE_SIZE, Scenario().l2_bytes());
  const size_t llc = host_cache_bytes(_SC_LEVEL3_CACHE_SIZE, Scenario().llc_bytes());
  fill(CostKind::l2, [&] { return resident_line_ns(core, l2 / 4); });
  fill(CostKind::llc, [&] { return resident_line_ns(core, l2 + std::min(3 * l2, llc / 2)); });
  fill(CostKind::cold, [&] { return cold_line_ns(core, llc); });
  if (given[CostKind::remote].is_known()) return given;
  const std::optional<double> remote =
      cores.size() > 1 ? remote_line_ns(std::span(cores).first(2), l2) : std::nullopt;
  given[CostKind::remote] = remote ? UnitCost{*remote, Origin::measured}
                                   : UnitCost{given[CostKind::cold].ns, Origin::assumed};
  return given;
}

}  // namespace zonesim

// What the benchmark runs (cases), and what it runs them on (subjects).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/engine/timed/window.h"

namespace bench {

enum class Pattern : uint8_t { pair, burst, bulk, shaper, pipeline, router, slowest_call, refusal };

inline constexpr size_t kBurst = 32;
inline constexpr size_t kLongestBulk = 256;
inline constexpr size_t kDeepestQueue = 4096;
inline constexpr size_t kHandOverBulks = 32;  // that fit between the cores of a pipeline

struct PoolSpec {
  size_t item_size = 256;
  size_t most_live = 0;  // a pool of fixed size needs to know
  size_t threads = 1;
  size_t limit = 0;        // if set, the pool has just this many items
  uint64_t placement = 0;  // for a pool that is given its memory, as in Arena::rewind
};

struct Case {
  std::string name;
  Pattern pattern;
  std::vector<PoolSpec> pools;
  // bulk: the lengths, in turn. shaper: items to add to the queue, or if negative to take off it.
  std::vector<int16_t> steps = {};
  std::shared_ptr<const zonesim::Window> window = {};  // router
  uint64_t items_per_lap = 0;                          // allocated and freed, by all threads

  std::vector<uint32_t> poll_ends = {};  // router: places in the lap
  size_t left_free = 0;  // with a limit: the pool is run out, and then this many items are freed

  size_t threads() const { return pools.front().threads; }
};

// Takes one sample, in nanoseconds.
using Sampler = std::function<double(size_t round)>;

// A pool on which the memory measurements need no speed.
struct AnyPool {
  virtual ~AnyPool() = default;
  virtual void* alloc() = 0;
  virtual void free(void* item) = 0;
};

enum class Kind : uint8_t { floor, ours, mempool, malloc };

struct Subject {
  std::string name;
  Kind kind;
  std::function<Sampler(const Case&)> prepare;
  std::function<std::unique_ptr<AnyPool>(const PoolSpec&)> make_pool;
};

std::vector<Case> all_cases();

}  // namespace bench

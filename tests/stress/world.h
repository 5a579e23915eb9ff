// The zones under stress, and the books that are kept on them from outside.
#pragma once

#include <uzone/zone/zone.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "tests/stress/stamp.h"

namespace uzone::stress {

inline constexpr size_t kThreads = 64;
inline constexpr size_t kExactLimit = 80;
inline constexpr size_t kHighestLimit = 1500;
inline constexpr size_t kScarceLimit = 4;

// A relaxed counter, so that the test's own bookkeeping adds no ordering that could hide a race
// from ThreadSanitizer.
class Counter {
 public:
  int64_t add(int64_t n = 1) { return value_.fetch_add(n, std::memory_order_relaxed) + n; }
  int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> value_ = 0;
};

struct Subject {
  // Gives an item to whichever thread comes next, and takes what the last one left.
  Item* swap(Item* item) { return mailbox.exchange(item, std::memory_order_acq_rel); }

  std::optional<Zone> zone;
  size_t most_live = 0;  // 0 if the zone has no limit
  Counter live;          // never more than the truth; kept only with most_live
  Counter constructed, initialised, hook_calls;
  std::atomic<Item*> mailbox = nullptr;
  std::atomic<Item*> published = nullptr;  // to RCU readers
};

class World {
 public:
  // `policy` must not turn recovery off, since some zones must give exactly their limit.
  explicit World(std::string_view policy);
  // Once the threads are gone: checks that nothing was lost, and destroys the zones.
  void audit();

  std::deque<Subject> general;  // any call may be made on these, and may fail
  Subject* plain;               // signal handlers use it too
  Subject* limited;             // its limit keeps changing
  Subject exact;                // calls are booked against its limit, so none may fail
  Subject scarce;               // threads queue for it with no timeout

  Counter booked;  // items of `exact`, from before their allocation until after their free
  Counter calls, bursts, handler_hits, migrations, threads, limit_callbacks;
  std::atomic<bool> stopping = false;

 private:
  void add_cache_zone();

  std::vector<Item> pool_items_;
  std::mutex pool_mutex_;
  std::vector<void*> pool_;
};

// While set, the library's calls to mmap fail.
inline std::atomic<bool> mmap_fails = false;
inline Counter failed_mmaps;

}  // namespace uzone::stress

// One zone under more threads than cores, with signals and forced migration.
#include "tests/percpu/count_aborts.h"

#include <criterion/criterion.h>
#include <uzone/zone/zone.h>

#include <array>
#include <cstdio>
#include <deque>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "tests/percpu/storm.h"

namespace {

using namespace uzone;
using namespace uzone::test;

constexpr size_t kLongestBulk = 40;
constexpr size_t kMostHeld = 200;

std::atomic<uint64_t> faults = 0;

// An item's first word is 1 while it is live. New pages are zero, and no cache writes to an item.
void mark(void* item, uint64_t live) {
  if (item == nullptr || std::atomic_ref(*static_cast<uint64_t*>(item)).exchange(live) == live) {
    ++faults;
  }
}

struct Worker {
  template <class Caller>
  void call(Caller& caller) {
    std::array<void*, kLongestBulk> out;
    const bool bulk = random() % 2 == 0;
    const size_t count = bulk ? random() % kLongestBulk : 1;
    if (held.size() < count || (held.size() < kMostHeld && random() % 2 == 0)) {
      if (!bulk) out[0] = caller.alloc();
      if (bulk && !caller.alloc_bulk({out.data(), count})) ++faults;
      for (size_t i = 0; i < count; ++i) mark(held.emplace_back(out[i]), 1);
    } else {
      const std::span<void*> items = std::span(held).last(count);
      for (void* item : items) mark(item, 0);
      bulk ? caller.free_bulk(items) : caller.free(items[0]);
      held.resize(held.size() - count);
    }
  }

  std::minstd_rand random;
  std::optional<Cache> cache;
  std::vector<void*> held;
};

// One thread in four has a Cache. Threads swap what they hold, so items are freed far from home.
void check_storm(size_t cache_capacity) {
  Zone zone({.size = 64, .cache_capacity = cache_capacity});
  std::deque<Worker> workers(storm_threads());
  for (size_t i = 0; i < workers.size(); ++i) {
    workers[i].random.seed(i + 1);
    if (i % 4 == 3) workers[i].cache.emplace(zone);
  }
  std::mutex mutex;
  std::vector<void*> passed;
  const StormCounts counts = storm([&](size_t thread) {
    Worker& worker = workers[thread];
    for (int i = 0; i < 500; ++i) worker.cache ? worker.call(*worker.cache) : worker.call(zone);
    const std::lock_guard lock(mutex);
    std::swap(passed, worker.held);
  });
  std::printf("%lu aborts, %lu signals, %lu migrations\n", counts.aborts, counts.signals,
              counts.migrations);
  cr_assert_eq(uses_rseq(), rseq_expected());
  cr_assert(counts.enough());
  cr_assert_eq(faults.load(), 0);

  for (Worker& worker : workers)
    passed.insert(passed.end(), worker.held.begin(), worker.held.end());
  cr_assert_eq(zone.stats().used, passed.size());
  // What the depot holds is free, and there once.
  std::vector<void*> rest(zone.stats().free);
  workers.clear();
  cr_assert(zone.alloc_bulk(rest));
  for (void* item : rest) mark(item, 1);
  cr_assert_eq(faults.load(), 0);
  zone.free_bulk(rest);
  zone.free_bulk(passed);
  cr_assert_eq(zone.stats().used, 0);
}

}  // namespace

Test(storm, mostly_hits) { check_storm(512); }
Test(storm, mostly_misses) { check_storm(24); }

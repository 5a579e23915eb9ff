// Limits, recovery and the reserve.
#include <uzone/zone/burst.h>

#include <atomic>
#include <deque>
#include <optional>
#include <utility>

#include "tests/slab/memory.h"
#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

TestSuite(limits, .init = on_first_cpu, .timeout = 50);

template <class Caller>
void require_exactly(Caller& caller, size_t limit, size_t bulk) {
  Items live, items(bulk);
  while (caller.alloc_bulk(items)) live.insert(live.end(), items.begin(), items.end());
  cr_assert_eq(live.size(), limit / bulk * bulk, "limit %zu, bulk %zu", limit, bulk);
  for (void* item : take(caller)) live.push_back(item);
  cr_assert(live.size() == limit && distinct(live), "limit %zu, bulk %zu", limit, bulk);
  caller.free_bulk(live);
}

Test(limits, exactly_n_are_live) {
  for (const size_t limit : {1, 2, 3, 7, 31, 32, 33, 511, 512, 513, 1025, 5000}) {
    for (const size_t capacity : {1, 2, 3, 32, 512}) {
      Zone zone({.size = 24, .limit = limit, .cache_capacity = capacity});
      for (const size_t bulk : {1, 2, 7, 32, 600}) {
        on_last_cpu();
        require_exactly(zone, limit, bulk);
        on_first_cpu();
        require_exactly(zone, limit, bulk);
        Cache cache(zone);
        require_exactly(cache, limit, bulk);
      }
    }
  }
}

Test(limits, items_come_back_from_a_cpu_that_never_calls_again) {
  if (cpus().size() < 2) cr_skip_test("needs two CPUs");
  for (const bool recover : {true, false}) {
    Zone zone({.size = 64, .limit = 100, .cache_capacity = 32, .recover = recover});
    strand(zone, 10);
    const size_t stranded = zone.stats().stranded;
    cr_assert_geq(stranded, 10);
    cr_assert_eq(available(zone), recover ? 100 : 100 - stranded);
    cr_assert_eq(zone.stats().recoveries, recover ? 1 : 0);
  }
}

Test(limits, without_recovery_a_cache_gives_back_on_flush_and_destruction) {
  Zone zone({.size = 64, .limit = 100, .cache_capacity = 16, .recover = false});
  {
    Cache cache(zone);
    available(cache, 5);
    const size_t held = zone.stats().stranded;
    cr_assert(held >= 5 && available(zone) == 100 - held);
    cache.flush();
    cr_assert_eq(available(zone), 100);
    available(cache, 5);
  }
  cr_assert_eq(available(zone), 100);
}

Test(limits, items_come_back_from_idle_caches) {
  for (const char* policy : {"", "adaptive:slot=none", "uma", "magazine:slot=cpu", "dpdk-26.07"}) {
    for (const size_t used : {1, 2, 15, 16, 17, 40}) {
      Zone zone({.size = 64, .limit = 100, .cache_capacity = 16, .policy = policy});
      std::deque<Cache> caches;
      while (caches.size() < 3) available(caches.emplace_back(zone), used);
      require_exactly(zone, 100, 7);
      for (Cache& cache : caches) require_exactly(cache, 100, 1);
      cr_assert_eq(zone.stats().used, 0, "%s, %zu", policy, used);
    }
  }
}

// The two threads never hold more than the limit between them, so no call may fail.
Test(limits, items_come_back_from_a_cache_or_burst_that_is_making_hits) {
  constexpr size_t kLimit = 64, kOwners = 8;
  for (const bool bursts : {false, true}) {
    Zone zone({.size = 8, .limit = kLimit});
    std::atomic<size_t> faults = 0;
    std::atomic<bool> is_busy = false;
    const auto round = [&](auto& caller, size_t count, uintptr_t stamp) {
      Items items = take(caller, count);
      for (void* item : items) *static_cast<volatile uintptr_t*>(item) = stamp;
      for (void* item : items) faults += *static_cast<volatile uintptr_t*>(item) != stamp ? 1 : 0;
      faults += count - items.size();
      give(caller, items);
    };
    std::jthread owner([&](const std::stop_token& stop) {
      on_last_cpu();
      Cache cache(zone);
      for (size_t turn = 0; !stop.stop_requested(); ++turn) {
        std::optional<Burst> burst;
        if (bursts) turn % 2 == 0 ? burst.emplace(zone) : burst.emplace(cache);
        for (size_t i = 0; i < 100; ++i)
          bursts ? round(*burst, 1 + i % kOwners, 1) : round(cache, 1 + i % kOwners, 1);
        is_busy = true;
      }
    });
    while (!is_busy) std::this_thread::yield();
    for (int turn = 0; turn < 400; ++turn) {
      turn % 2 == 0 ? round(zone, kLimit - kOwners, 2) : zone.reclaim(Reclaim::drain_cpus);
      for (int i = 0; i < 100; ++i) round(zone, 1, 2);
    }
    owner = {};
    cr_assert_eq(faults.load(), 0);
    require_exactly(zone, kLimit, 1);
  }
}

Test(limits, can_be_raised_lowered_and_removed) {
  Zone zone({.size = 64, .limit = 100, .cache_capacity = 16});
  cr_assert_eq(available(zone), 100);
  for (const size_t limit : {300, 40, 41, 5, 1, 200}) {
    strand(zone, 8);
    zone.set_limit(limit);
    cr_assert_eq(available(zone), limit);
  }
  Items items = take(zone, 150);
  zone.set_limit(50);
  while (items.size() >= 50) {
    cr_assert_null(zone.alloc());
    give(zone, items, 1);
  }
  cr_assert_eq(available(zone), 1);
  zone.set_limit(0);
  cr_assert_eq(available(zone, 5000), 5000);
  give(zone, items);
}

Test(limits, lowering_takes_effect_at_once_in_a_cache) {
  Zone zone({.size = 64, .limit = 1000});
  Cache cache(zone);
  Items items = take(cache, 100), two(2);
  give(cache, items, 50);  // the slot and the bucket both have items
  zone.set_limit(40);
  cr_assert_not(cache.alloc_bulk(two));
  zone.set_limit(1000);
  for (int i = 0; i < 1000; ++i) cache.free(cache.alloc());
  zone.set_limit(40);
  while (items.size() >= 40) {
    cr_assert_null(cache.alloc());
    give(cache, items, 1);
  }
  cr_assert_eq(available(cache), 1);
  give(cache, items);
}

Test(limits, lowering_keeps_the_reserve) {
  for (size_t limit = 11; limit < 60; ++limit) {
    Zone zone({.size = 64, .limit = 1000, .cache_capacity = 32, .reserve = 10});
    available(zone, 1);
    zone.set_limit(limit);
    cr_assert_eq(available(zone), limit - 10, "limit %zu", limit);
  }
}

Test(limits, on_limit_follows_each_failure_and_may_call_the_zone) {
  static Zone* self;
  static size_t calls;
  Zone zone({.size = 64, .limit = 3, .on_limit = [](void*) {
               self->reclaim(Reclaim::drain_cpus);
               calls += self->stats().used == 3 ? 1 : 0;
             }});
  self = &zone;
  Items items = take(zone, 3), two(2);
  cr_assert_eq(calls, 0);
  cr_assert_not(zone.alloc() || zone.alloc_bulk(two) || Cache(zone).alloc());
  cr_assert_eq(calls, 3);
  give(zone, items);
}

void require_reserve(Zone& zone, size_t reserve) {
  Items items(reserve);
  for (int round = 0; round < 3; ++round) {
    cr_assert_null(zone.alloc());
    for (void*& item : items) cr_assert_not_null(item = zone.alloc({.use_reserve = true}));
    cr_assert_null(zone.alloc({.use_reserve = true}));
    zone.free_bulk(items);
    if (round == 1) zone.reclaim(Reclaim::drain_cpus);
  }
}

Test(limits, the_reserve_is_part_of_the_limit) {
  Zone zone({.size = 64, .limit = 100, .reserve = 10});
  Items items = take(zone);
  cr_assert_eq(items.size(), 90);
  require_reserve(zone, 10);
  give(zone, items);
}

Test(limits, a_reserve_that_is_freed_into_a_cache_is_still_the_reserve) {
  for (const bool recover : {true, false}) {
    for (const size_t urgent : {11, 25, 40}) {
      Zone zone({.size = 64, .limit = 40, .reserve = 30, .recover = recover});
      Cache cache(zone);
      Items items(urgent);
      cr_assert(zone.alloc_bulk(items, {.use_reserve = true}));
      give(cache, items, urgent / 2);
      give(zone, items);
      cache.flush();
      items = take(zone);
      cr_assert_eq(items.size(), 10);
      require_reserve(zone, 30);
      give(zone, items);
    }
  }
}

Test(limits, the_reserve_outlasts_the_pages) {
  PageLedger ledger{.budget = 1 << 18};
  Zone zone({.size = 1000,
             .reserve = 10,
             .context = &ledger,
             .map_pages = PageLedger::map,
             .unmap_pages = PageLedger::unmap});
  Items items = take(zone);
  require_reserve(zone, 10);
  give(zone, items);
}

Test(limits, the_reserve_outlasts_mmap) {
  if (kAsan) cr_skip_test("ASan itself needs mmap");
  Zone zone({.size = 4096, .reserve = 10});
  const AddressSpaceLimit limit(1 << 20);
  Items items = take(zone);
  require_reserve(zone, 10);
  give(zone, items);
}

// The secondary's first buckets are full before the keg is empty, and no more can be mapped.
Test(limits, the_reserve_holds_when_items_must_pass_the_depot) {
  if (kAsan) cr_skip_test("ASan itself needs mmap");
  constexpr size_t kLimit = 200'000;
  Zone primary({.size = 8, .prealloc = 2 * kLimit});
  Items pins = take(primary, 2 * kLimit), items(kLimit - 10);
  Zone zone({.limit = kLimit, .cache_capacity = 1 << 16, .reserve = 10, .primary = primary});
  // One live item in a hundred keeps every slab mapped.
  for (size_t i = 0; i < pins.size(); ++i) {
    if (i % 100 != 0) primary.free(std::exchange(pins[i], nullptr));
  }
  primary.reclaim(Reclaim::drain_cpus);
  {
    const AddressSpaceLimit limit(0);
    cr_assert(zone.alloc_bulk(items));
    require_reserve(zone, 10);
    zone.free_bulk(items);
  }
  cr_assert(distinct(items));
  cr_assert_eq(available(zone), kLimit - 10);
  give(primary, pins);
}

}  // namespace

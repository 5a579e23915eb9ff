// Limits, recovery, waiting and the reserve.
#include <atomic>
#include <chrono>
#include <utility>

#include "tests/slab/memory.h"
#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;
using namespace std::chrono_literals;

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

Test(limits, a_cache_gives_back_on_flush_and_destruction) {
  Zone zone({.size = 64, .limit = 100, .cache_capacity = 16});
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

Test(limits, a_cache_gives_back_at_its_next_miss_unless_recover_is_off) {
  for (const bool recover : {true, false}) {
    Zone zone({.size = 64, .limit = 100, .cache_capacity = 16, .recover = recover});
    Cache cache(zone);
    available(cache, 5);
    const size_t held = zone.stats().stranded;
    Items items = take(zone), too_many(17);
    cr_assert_not(cache.alloc_bulk(too_many));
    cr_assert_eq(available(zone), recover ? held : 0);
    give(zone, items);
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

Test(limits, a_sleeper_gives_up_when_the_limit_falls_below_its_bulk) {
  Zone zone({.size = 64, .limit = 4});
  Items items = take(zone), three(3);
  bool served = true;
  std::thread sleeper([&] { served = zone.alloc_bulk(three, {.wait = kForever}); });
  while (zone.stats().sleeps == 0) std::this_thread::yield();
  zone.set_limit(2);
  sleeper.join();
  cr_assert_not(served);
  give(zone, items);
}

// Each look for items is a trip. If every free woke every sleeper, there would be 1,275 or so.
Test(limits, a_free_wakes_only_as_many_sleepers_as_it_can_serve) {
  constexpr size_t kSleepers = 50;
  Zone zone({.size = 64, .limit = kSleepers});
  Items items = take(zone), got(kSleepers);
  std::atomic<size_t> served = 0;
  std::vector<std::thread> threads;
  threads.reserve(kSleepers);
  for (void*& item : got) {
    threads.emplace_back([&] {
      item = zone.alloc({.wait = kForever});
      ++served;
    });
  }
  while (zone.stats().sleeps < kSleepers) std::this_thread::yield();
  const uint64_t before = zone.stats().trips;
  for (size_t freed = 1; freed <= kSleepers; ++freed) {
    give(zone, items, 1);
    while (served < freed) std::this_thread::sleep_for(100us);
  }
  for (std::thread& thread : threads) thread.join();
  cr_assert_leq(zone.stats().trips - before, 3 * kSleepers);  // a free, and at most two looks
  cr_assert(distinct(got));
  give(zone, got);
}

Test(limits, a_sleeper_that_wants_many_does_not_hold_up_one_that_wants_few) {
  Zone zone({.size = 64, .limit = 4});
  Items items = take(zone), four(4);
  std::thread many([&] { cr_expect(zone.alloc_bulk(four, {.wait = kForever})); });
  while (zone.stats().sleeps < 1) std::this_thread::yield();
  std::thread few([&] { zone.free(zone.alloc({.wait = kForever})); });
  while (zone.stats().sleeps < 2) std::this_thread::yield();
  give(zone, items, 1);
  few.join();
  give(zone, items);
  many.join();
  give(zone, four);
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

Test(limits, a_wait_times_out) {
  Zone zone({.size = 64, .limit = 2});
  Items items = take(zone), three(3);
  const auto start = std::chrono::steady_clock::now();
  cr_assert_null(zone.alloc({.wait = 30ms}));
  cr_assert(std::chrono::steady_clock::now() - start >= 30ms);
  cr_assert_not(zone.alloc_bulk(three, {.wait = kForever}), "three can never be had");
  give(zone, items);
}

Test(limits, a_sleeper_hears_of_a_free_a_flush_and_a_higher_limit) {
  for (int way = 0; way < 3; ++way) {
    Zone zone({.size = 64, .limit = 100, .cache_capacity = 4});
    Cache cache(zone);
    available(cache, 1);
    Items items = take(zone);
    void* got = nullptr;
    std::thread sleeper([&] { got = zone.alloc({.wait = kForever}); });
    while (zone.stats().sleeps == 0) std::this_thread::yield();
    std::this_thread::sleep_for(5ms);
    if (way == 0) give(zone, items, 1);
    if (way == 1) cache.flush();
    if (way == 2) zone.set_limit(101);
    sleeper.join();
    cr_assert_not_null(got);
    items.push_back(got);
    give(zone, items);
  }
}

// A lost wake-up leaves a thread asleep for good, and the test times out.
Test(limits, no_wake_up_is_lost) {
  for (const size_t limit : {1, 3}) {
    Zone zone({.size = 64, .limit = limit, .cache_capacity = 2});
    std::atomic<size_t> live = 0, faults = 0;
    Items all = take(zone);
    std::vector<std::thread> threads;
    threads.reserve(6);
    for (size_t i = 0; i < 6; ++i) {
      threads.emplace_back([&, i] {
        move_to(cpus()[i % cpus().size()]);
        for (int round = 0; round < 300; ++round) {
          void* item = zone.alloc({.wait = kForever});
          if (++live > limit || item == nullptr) ++faults;
          if (round % 8 == 0) std::this_thread::sleep_for(20us);
          --live;
          zone.free(item);
        }
      });
    }
    while (zone.stats().sleeps < threads.size()) std::this_thread::yield();
    give(zone, all);
    for (std::thread& thread : threads) thread.join();
    cr_assert_eq(faults.load(), 0);
  }
}

void require_reserve(Zone& zone, size_t reserve) {
  Items items(reserve);
  for (int round = 0; round < 2; ++round) {
    cr_assert_null(zone.alloc());
    for (void*& item : items) cr_assert_not_null(item = zone.alloc({.use_reserve = true}));
    cr_assert_null(zone.alloc({.use_reserve = true}));
    zone.free_bulk(items);
    zone.reclaim(Reclaim::drain_cpus);
  }
}

Test(limits, the_reserve_is_part_of_the_limit) {
  Zone zone({.size = 64, .limit = 100, .reserve = 10});
  Items items = take(zone);
  cr_assert_eq(items.size(), 90);
  require_reserve(zone, 10);
  give(zone, items);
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

// Calls that wait for items. A lost wake-up leaves a thread asleep, and its test times out.
#include <uzone/zone/burst.h>

#include <atomic>
#include <chrono>

#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;
using namespace std::chrono_literals;

TestSuite(waiting, .init = on_first_cpu, .timeout = 50);

void until_asleep(const Zone& zone, uint64_t sleeps) {
  while (zone.stats().sleeps < sleeps) std::this_thread::yield();
  std::this_thread::sleep_for(20ms);
}

Test(waiting, a_sleeper_gives_up_when_the_limit_falls_below_its_bulk) {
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
Test(waiting, a_free_wakes_only_as_many_sleepers_as_it_can_serve) {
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

Test(waiting, a_sleeper_that_wants_many_does_not_hold_up_one_that_wants_few) {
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

Test(waiting, a_wait_times_out) {
  Zone zone({.size = 64, .limit = 2});
  Items items = take(zone), three(3);
  const auto start = std::chrono::steady_clock::now();
  cr_assert_null(zone.alloc({.wait = 30ms}));
  cr_assert(std::chrono::steady_clock::now() - start >= 30ms);
  cr_assert_not(zone.alloc_bulk(three, {.wait = kForever}), "three can never be had");
  give(zone, items);
}

Test(waiting, a_sleeper_hears_of_a_free_a_flush_and_a_higher_limit) {
  for (int way = 0; way < 3; ++way) {
    Zone zone({.size = 64, .limit = 100, .cache_capacity = 4, .recover = way != 1});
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

Test(waiting, no_wake_up_is_lost) {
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

Test(waiting, a_thread_gets_the_items_of_its_own_cache_and_bursts) {
  constexpr size_t kLimit = 3000;
  Zone zone({.size = 64, .limit = kLimit});
  Cache cache(zone), lent(zone);
  for (Cache* one : {&cache, &lent}) available(*one, 100);
  available(zone, 100);
  Burst on_cpu(zone), on_cache(lent);
  for (Burst* one : {&on_cpu, &on_cache}) available(*one, 50);
  Items all(kLimit);
  cr_assert(zone.alloc_bulk(all, {.wait = kForever}) && distinct(all));
  cr_assert_not(on_cpu.alloc() || on_cache.alloc() || cache.alloc());
  give(on_cpu, all, 1000);
  give(on_cache, all);
}

// The freeing thread makes no other call afterwards.
Test(waiting, a_sleeper_hears_of_one_free_into_a_cache_or_a_burst) {
  for (const bool bursts : {false, true}) {
    Zone zone({.size = 64, .limit = 100});
    Cache cache(zone);
    Items own = take(cache, 10);
    Burst burst(zone);
    for (void* item : take(burst, 10)) own.push_back(item);
    Items rest(80);
    cr_assert(zone.alloc_bulk(rest));
    std::jthread sleeper([&] { rest.push_back(zone.alloc({.wait = kForever})); });
    until_asleep(zone, 1);
    bursts ? give(burst, own, 1) : give(cache, own, 1);
    sleeper.join();
    cr_assert_not_null(rest.back());
    give(zone, own);
    give(zone, rest);
  }
}

Test(waiting, sleepers_are_served_in_order_before_a_newcomer) {
  constexpr size_t kSleepers = 5;
  Zone zone({.size = 64, .limit = kSleepers});
  Items items = take(zone);
  const Items freed_in_order(items.rbegin(), items.rend());
  Items got(kSleepers);
  std::vector<std::thread> threads;
  for (void*& item : got) {
    threads.emplace_back([&] { item = zone.alloc({.wait = kForever}); });
    until_asleep(zone, threads.size());
  }
  for (std::thread& thread : threads) {
    give(zone, items, 1);
    cr_assert_null(zone.alloc());
    thread.join();
  }
  cr_assert(got == freed_in_order);
  give(zone, got);
}

// The other thread frees one item at a time, and at once asks for it again.
Test(waiting, a_bulk_is_not_starved_by_single_calls) {
  for (const auto wait : {0ms, 1ms}) {
    Zone zone({.size = 64, .limit = 20});
    Items held = take(zone), bulk(15);
    std::jthread singles([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(200us)) {
        give(zone, held, 1);
        if (void* item = zone.alloc({.wait = wait})) held.push_back(item);
      }
    });
    cr_assert(zone.alloc_bulk(bulk, {.wait = kForever}));
    singles = {};
    give(zone, held);
    give(zone, bulk);
  }
}

// The bulk needs the item that this thread holds while it makes many other calls.
Test(waiting, a_bulk_that_cannot_be_served_lets_others_finish) {
  Zone zone({.size = 64, .limit = 8});
  Items held = take(zone, 1), all(8);
  std::jthread bulk([&] { cr_expect(zone.alloc_bulk(all, {.wait = kForever})); });
  until_asleep(zone, 1);
  for (const auto end = std::chrono::steady_clock::now() + 300ms;
       std::chrono::steady_clock::now() < end;) {
    zone.free(zone.alloc({.wait = kForever}));
  }
  give(zone, held);
  bulk.join();
  give(zone, all);
}

Test(waiting, an_urgent_call_goes_before_an_ordinary_sleeper) {
  Zone zone({.size = 64, .limit = 3, .reserve = 1});
  Items items = take(zone);
  std::jthread sleeper([&] { zone.free(zone.alloc({.wait = kForever})); });
  until_asleep(zone, 1);
  items.push_back(zone.alloc({.use_reserve = true}));
  cr_assert_not_null(items.back());
  give(zone, items);
}

Test(waiting, a_bulk_outlasts_several_adoptions) {
  std::vector<uint64_t> frames(30);
  Items addresses, bulk(25);
  for (uint64_t& frame : frames) addresses.push_back(&frame);
  Zone zone({.size = 8, .limit = 30, .adopts = true});
  cr_assert(zone.adopt(std::span(addresses).first(5)));
  std::jthread sleeper([&] { cr_expect(zone.alloc_bulk(bulk, {.wait = kForever})); });
  for (size_t first = 5; first < 30; first += 5) {
    until_asleep(zone, 1);
    cr_assert(zone.adopt(std::span(addresses).subspan(first, 5)));
  }
  sleeper.join();
  cr_assert(distinct(bulk));
  give(zone, bulk);
  Items too_many(31);
  cr_assert_not(zone.alloc_bulk(too_many, {.wait = kForever}));
}

struct Hoard {
  static void give_one_back(void* context) {
    Hoard& hoard = *static_cast<Hoard*>(context);
    ++hoard.calls;
    void* const item = hoard.items.back();
    hoard.items.pop_back();  // before the free wakes a thread that reads the list
    hoard.zone->free(item);
    hoard.zone->reclaim(Reclaim::drain_cpus);  // takes every lock of the zone
  }

  Zone* zone = nullptr;
  Items items;
  std::atomic<size_t> calls = 0;
};

Test(waiting, on_limit_runs_before_the_sleep_and_not_again_at_a_timeout) {
  Hoard hoard;
  Zone zone({.size = 64,
             .limit = 4,
             .context = &hoard,
             .init = [](void*, void*) { return true; },
             .on_limit = Hoard::give_one_back});
  hoard.zone = &zone;
  hoard.items = take(zone, 4);
  Cache cache(zone);
  Items got = {cache.alloc({.wait = kForever})}, three(3);
  cr_assert(got[0] != nullptr && hoard.calls == 1);
  cr_assert_not(zone.alloc_bulk(three, {.wait = 50ms}));
  cr_assert_eq(hoard.calls.load(), 2);
  give(zone, got);
  give(zone, hoard.items);
}

Test(waiting, on_limit_runs_for_a_wait_inside_the_init_of_another_zone) {
  Hoard hoard;
  Zone clusters({.size = 64, .limit = 4, .context = &hoard, .on_limit = Hoard::give_one_back});
  hoard.zone = &clusters;
  hoard.items = take(clusters, 4);
  {
    Zone packets(
        {.size = 64,
         .limit = 1,
         .context = &clusters,
         .init =
             [](void* item, void* from) {
               *static_cast<void**>(item) = static_cast<Zone*>(from)->alloc({.wait = kForever});
               return true;
             },
         .fini = [](void* item,
                    void* from) { static_cast<Zone*>(from)->free(*static_cast<void**>(item)); }});
    cr_assert(available(packets, 1) == 1 && hoard.calls == 1);
  }
  give(clusters, hoard.items);
}

// The only cluster is attached to a free item of a zone that is older than the one that waits.
Test(waiting, reclaim_all_gets_past_a_zone_whose_init_waits) {
  Zone clusters(
      {.size = 64, .limit = 1, .on_limit = [](void*) { reclaim_all(Reclaim::drain_cpus); }});
  const ZoneOptions with_cluster = {
      .size = 64,
      .limit = 1,
      .context = &clusters,
      .init =
          [](void* item, void* from) {
            *static_cast<void**>(item) = static_cast<Zone*>(from)->alloc({.wait = kForever});
            return true;
          },
      .fini = [](void* item,
                 void* from) { static_cast<Zone*>(from)->free(*static_cast<void**>(item)); }};
  Zone older(with_cluster), newer(with_cluster);
  cr_assert(available(older, 1) == 1 && available(newer, 1) == 1);
  cr_assert_eq(older.stats().free, 0);
}

}  // namespace

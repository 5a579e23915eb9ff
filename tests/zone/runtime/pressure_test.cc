// A zone that has run out goes on caching, and seldom drains. These count trips and drains.
#include <string>

#include "tests/slab/memory.h"
#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

TestSuite(pressure, .init = on_first_cpu, .timeout = 50);

constexpr size_t kRounds = 2000;
constexpr size_t kDepth = 16;
constexpr size_t kCalls = 2 * kRounds * kDepth;

template <class Caller>
uint64_t trips_of_a_level_load(Zone& zone, Caller& caller) {
  const uint64_t before = zone.stats().trips;
  for (size_t round = 0; round < kRounds; ++round) {
    if (available(caller, kDepth) != kDepth) cr_assert_fail("round %zu", round);
  }
  return zone.stats().trips - before;
}

Test(pressure, a_level_load_near_the_limit_is_cached) {
  for (const char* policy : {"", "uma:recover=on", "dpdk-22.11:recover=on,slot=cpu"}) {
    for (const size_t limit : {300, 4096}) {
      Zone zone({.size = 64, .limit = limit, .policy = policy});
      Items live = take(zone);
      give(zone, live, limit / 10);
      cr_assert_lt(trips_of_a_level_load(zone, zone), kCalls / 100, "%s, %zu", policy, limit);
      cr_assert_eq(zone.stats().recoveries, 1);
      cr_assert_eq(available(zone), limit / 10);
      Cache cache(zone);
      cr_assert_lt(trips_of_a_level_load(zone, cache), kCalls / 100, "%s, %zu", policy, limit);
      give(cache, live);
    }
  }
}

// A full-sized cache on the freeing CPU would swallow all 400 free items, again and again.
Test(pressure, a_pipeline_near_the_limit_stops_draining) {
  if (cpus().size() < 2) cr_skip_test("needs two CPUs");
  Zone zone({.size = 64, .limit = 4000});
  Items live = take(zone);
  give(zone, live, 400);
  const uint64_t before = zone.stats().trips;
  constexpr size_t kHandOvers = 300;
  for (size_t round = 0; round < kHandOvers; ++round) {
    on_first_cpu();
    Items items = take(zone, 32);
    cr_assert_eq(items.size(), 32);
    on_last_cpu();
    give(zone, items);
  }
  cr_assert_leq(zone.stats().recoveries, 3);
  cr_assert_lt(zone.stats().trips - before, kHandOvers * 64 / 10);
  give(zone, live);
}

Test(pressure, caches_grow_again_when_the_load_falls) {
  Zone zone({.size = 64, .limit = 4000, .cache_capacity = 256});
  Items live = take(zone);
  give(zone, live, 40);
  trips_of_a_level_load(zone, zone);
  give(zone, live);
  live = take(zone, 1000);
  size_t most = 0;
  for (; !live.empty(); give(zone, live, 1)) most = std::max(most, zone.stats().stranded);
  cr_assert_eq(most, 256);
}

Test(pressure, failures_do_not_drain_again) {
  Zone zone({.size = 64, .limit = 1000, .cache_capacity = 32});
  Items items = take(zone);
  for (int i = 0; i < 1000; ++i) {
    cr_assert_null(zone.alloc());
    give(zone, items, 1);
    items.push_back(zone.alloc());
    cr_assert_not_null(items.back());
  }
  cr_assert_null(zone.alloc());
  const ZoneStats before = zone.stats();
  Cache cache(zone);
  for (int i = 0; i < 1000; ++i) cr_assert_not(zone.alloc() || cache.alloc());
  const ZoneStats after = zone.stats();
  cr_assert(after.recoveries == 1 && after.trips == before.trips);
  cr_assert_eq(after.failures - before.failures, 2000);
  give(zone, items);
}

Test(pressure, failures_beside_an_idle_cache_make_no_trips) {
  Zone zone({.size = 64, .limit = 1000});
  Cache idle(zone);
  available(idle, 10);
  Items items = take(zone);
  const uint64_t before = zone.stats().trips;
  for (int i = 0; i < 1000; ++i) cr_assert_null(zone.alloc());
  cr_assert_eq(zone.stats().trips, before);
  give(zone, items);
}

Test(pressure, a_zone_that_keeps_running_out_drains_once_in_many_calls) {
  for (const size_t limit : {1, 2, 4, 10}) {
    Zone zone({.size = 64, .limit = limit});
    for (size_t round = 0; round < kRounds; ++round) cr_assert_eq(available(zone), limit);
    cr_assert_leq(zone.stats().recoveries, 1 + kRounds * 2 * limit / 100, "limit %zu", limit);
  }
}

Test(pressure, one_failed_mmap_is_forgotten) {
  for (const size_t spare : {kDepth, size_t{1}}) {
    PageLedger ledger{.budget = 1 << 16};
    Zone zone({.size = 64,
               .context = &ledger,
               .map_pages = PageLedger::map,
               .unmap_pages = PageLedger::unmap});
    Items live = take(zone);
    give(zone, live, spare);
    ledger.budget = SIZE_MAX;
    const uint64_t before = zone.stats().trips;
    for (size_t round = 0; round < kCalls / 2; ++round) zone.free(zone.alloc());
    cr_assert_lt(zone.stats().trips - before, kCalls / 100, "%zu to spare", spare);
    cr_assert_lt(trips_of_a_level_load(zone, zone), kCalls / 100, "%zu to spare", spare);
    give(zone, live);
  }
}

}  // namespace

// Bursts, and all that a thread may do while one is open.
#include <uzone/zone/burst.h>

#include <chrono>
#include <cstring>
#include <optional>

#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

TestSuite(burst, .init = on_first_cpu, .timeout = 50);

constexpr size_t kLimit = 100;
constexpr ZoneOptions kLimited{.size = 64, .limit = kLimit, .cache_capacity = 16};

// Calls check(zone, zone) and check(zone, cache), and then wants every item back.
template <class Check>
void on_both(const ZoneOptions& options, Check check) {
  for (const bool owned : {false, true}) {
    on_first_cpu();
    Zone zone(options);
    if (owned) {
      Cache cache(zone);
      check(zone, cache);
    } else {
      check(zone, zone);
    }
    cr_assert_eq(zone.stats().used, 0);
    if (options.limit == 0) continue;
    Items all = take(zone);
    cr_assert(all.size() == options.limit && distinct(all));
    give(zone, all);
  }
}

Test(burst, reuses_what_its_source_has_cached_and_makes_no_trips) {
  on_both({.size = 64}, [](Zone& zone, auto& source) {
    available(source, 40);
    const ZoneStats before = zone.stats();
    for (int poll = 0; poll < 100; ++poll) {
      Burst burst(source);
      void* const item = burst.alloc();
      burst.free(item);
      cr_assert_eq(burst.alloc(), item);
      burst.free(item);
      burst.free(nullptr);
      Items items(32);
      cr_assert(burst.alloc_bulk(items) && distinct(items) && burst.alloc_bulk({}));
      burst.free_bulk(items);
    }
    cr_assert(zone.stats().trips == before.trips && zone.stats().stranded == before.stranded);
  });
}

Test(burst, gives_exactly_the_limit_whatever_other_cpus_hold) {
  for (const char* policy : {"", "adaptive:slot=none", "uma:recover=on", "none:recover=on"}) {
    ZoneOptions options = kLimited;
    options.policy = policy;
    on_both(options, [](Zone& zone, auto& source) {
      for (int round = 0; round < 20; ++round) {
        strand(zone, 10);
        Burst burst(source);
        Items all = take(burst);
        cr_assert(all.size() == kLimit && distinct(all));
        give(burst, all);
        Items too_many(kLimit + 1);
        cr_assert_not(burst.alloc_bulk(too_many));
      }
    });
  }
}

Test(burst, nests_and_mixes_with_calls_on_its_source) {
  on_both({.size = 64, .cache_capacity = 16}, [](Zone& zone, auto& source) {
    available(source, 10);
    Items all;
    Burst outer(source);
    for (size_t round = 0; round < 200; ++round) {
      Burst inner(source);
      for (const Items& items : {take(outer, round % 7), take(source, round % 5),
                                 take(inner, round % 23), take(zone, round % 3)}) {
        all.insert(all.end(), items.begin(), items.end());
      }
      cr_assert(distinct(all));
      give(inner, all, round % 11);
      give(source, all, round % 4);
      give(outer, all, round % 13);
    }
    give(outer, all);
  });
}

Test(burst, may_end_out_of_order_and_on_another_cpu) {
  on_both(kLimited, [](Zone&, auto& source) {
    available(source, 10);
    std::optional<Burst> first(source);
    Items items = take(*first, 3);
    on_last_cpu();
    available(source, 10);
    std::optional<Burst> second(source);
    give(*first, items);
    first.reset();
    on_first_cpu();
    available(*second, 40);
  });
}

// The zone would drain every CPU, and this one's cache is the caller's own burst's.
Test(burst, its_own_thread_may_run_the_zone_out_and_reclaim) {
  on_both(kLimited, [](Zone& zone, auto& source) {
    available(source, 10);
    Burst burst(source);
    Items rest = take(zone);
    cr_assert_eq(rest.size(), kLimit);
    zone.reclaim(Reclaim::drain_cpus);
    cr_assert_null(burst.alloc());
    give(burst, rest);
  });
}

Test(burst, one_that_is_idle_loses_its_items_to_another_thread) {
  on_both(kLimited, [](Zone& zone, auto& source) {
    available(source, 10);
    Burst burst(source);
    Items own = take(burst, 3), rest;
    cr_assert_eq(zone.stats().used, 3);
    std::thread([&] { rest = take(zone); }).join();
    cr_assert(rest.size() == kLimit - 3 && zone.stats().used == kLimit);
    cr_assert_null(burst.alloc());
    give(burst, own);
    give(zone, rest);
  });
}

Test(burst, a_wait_through_it_does_not_wait_for_its_own_items) {
  on_both(kLimited, [](Zone&, auto& source) {
    Burst burst(source);
    available(burst, 10);
    Items all(kLimit);
    cr_assert(burst.alloc_bulk(all, {.wait = kForever}));
    burst.free_bulk(all);
  });
}

Test(burst, a_lower_limit_reaches_it_at_once) {
  on_both(kLimited, [](Zone& zone, auto& source) {
    Items live = take(source, 20);
    give(source, live, 10);
    {
      Burst burst(source);
      zone.set_limit(10);
      cr_assert_null(burst.alloc());
    }
    give(source, live);
    zone.set_limit(kLimit);
  });
}

Test(burst, a_flush_of_its_cache_takes_effect_at_once) {
  Zone zone(kLimited);
  Cache cache(zone);
  available(cache, 10);
  Burst burst(cache);
  cache.flush();
  cr_assert_eq(zone.stats().stranded, 0);
  cr_assert_eq(available(burst), kLimit);
}

Test(burst, runs_hooks_and_takes_options) {
  static int live;
  on_both({.size = 8,
           .ctor = [](void*, void* arg, void*) { return (live += arg != nullptr ? 10 : 1) > 0; },
           .dtor = [](void*, void* arg, void*) { live -= arg != nullptr ? 10 : 1; }},
          [](Zone&, auto& source) {
            Burst burst(source);
            Items items(5);
            cr_assert(burst.alloc_bulk_with(items, [](void* item) { std::memset(item, 1, 8); }));
            burst.free(items.back());
            items.back() = burst.alloc({.zero = true, .arg = &live});
            cr_assert(live == 14 && *static_cast<uint64_t*>(items.back()) == 0);
            burst.free(items.back(), &live);
            burst.free_bulk(std::span(items).first(4));
            cr_assert_eq(live, 0);
          });
}

// After two frees the slot has the first item and the bucket the second.
Test(slot, comes_first_in_a_cache_a_burst_and_a_zone_that_asks) {
  const auto reuses_the_first = [](auto& caller) {
    void* const first = caller.alloc();
    void* const second = caller.alloc();
    caller.free(first);
    caller.free(second);
    void* const next = caller.alloc();
    caller.free(next);
    return next == first;
  };
  Zone asks({.size = 64, .slot_first = true});
  cr_assert(reuses_the_first(asks));
  Zone zone({.size = 64});
  Cache cache(zone);
  cr_assert(reuses_the_first(cache));
  // Out of line, every call tries the slot.
  if (uses_rseq() && !kChecked && !kAsan) cr_assert_not(reuses_the_first(zone));
  Burst burst(zone);
  cr_assert(reuses_the_first(burst));
  Zone slotless({.size = 64, .policy = "adaptive:slot=none", .slot_first = true});
  cr_assert_not(reuses_the_first(slotless));
}

}  // namespace

// Which calls a recording holds, and in what order.
#include <urcu/urcu-memb.h>
#include <uzone/zone/burst.h>
#include <uzone/zone/record.h>

#include <array>
#include <atomic>
#include <chrono>
#include <utility>

#include "tests/zone/record/decoded.h"
#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

// On a zone with a limit of 40.
constexpr const char* kScript = "a1 a32 x32 f32 f1";
template <class Caller>
void run_script(Caller& caller) {
  std::array<void*, 32> bulk;
  std::array<void*, 32> more;
  void* const one = caller.alloc();
  cr_assert(caller.alloc_bulk(bulk));
  cr_assert_not(caller.alloc_bulk(more));
  caller.free_bulk(bulk);
  caller.free(one);
}

template <class Work>
Decoded recorded(Work work) {
  const Scratch scratch;
  start_recording(scratch / "trace");
  work();
  cr_assert_eq(stop_recording(), 0);
  Decoded trace = decode(scratch / "trace");
  cr_assert(trace.has_end && trace.lost.empty());
  return trace;
}

Test(record, holds_each_call_with_its_zone_cpu_and_time) {
  const auto start = std::chrono::steady_clock::now();
  const Decoded trace = recorded([] {
    Zone first({.name = "mbuf", .size = 256, .limit = 40});
    Zone second({.name = "session", .size = 96, .cache_capacity = 64, .zero = true});
    on_first_cpu();
    run_script(first);
    std::this_thread::sleep_for(std::chrono::milliseconds(120));
    on_last_cpu();
    second.free(second.alloc());
  });
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  cr_assert_eq(trace.words(), kScript + std::string(" a1 f1"));
  cr_assert_eq(trace.zones.size(), 2);
  const Decoded::Zone& first = trace.zones[0];
  cr_assert(first.name == "mbuf" && first.item_size == 256 && first.limit == 40);
  cr_assert(trace.zones[1].name == "session" && trace.zones[1].cache_size == 64);
  cr_assert_not(first.joined_late);
  cr_assert(trace.calls[4].zone == 0 && std::cmp_equal(trace.calls[4].cpu, cpus().front()));
  cr_assert(trace.calls[5].zone == 1 && std::cmp_equal(trace.calls[5].cpu, cpus().back()));
  cr_assert_geq(trace.calls[5].time_ns - trace.calls[4].time_ns, 115'000'000);
  cr_assert(std::cmp_less(trace.calls[6].time_ns, took.count()));
}

Test(record, starts_and_stops_on_a_zone_and_a_cache_that_are_in_use) {
  Zone zone({.size = 64});
  Cache cache(zone);
  const auto use_all = [&] {
    zone.free(zone.alloc());
    cache.free(cache.alloc());
    for (int lap = 0; lap < 2; ++lap) {
      Burst of_zone(zone);
      Burst of_cache(cache);
      of_cache.free(of_zone.alloc());
    }
  };
  for (int round = 0; round < 3; ++round) {
    use_all();
    use_all();
    const Decoded trace = recorded(use_all);
    cr_assert_eq(trace.words(), "a1 f1 a1 f1 a1 f1 a1 f1");
    cr_assert(trace.zones.size() == 1 && trace.zones[0].joined_late);
    cr_assert_eq(zone.stats().used, 0);
  }
}

Test(record, stops_while_a_burst_is_open_on_a_cache) {
  const Scratch scratch;
  Zone zone({.size = 64});
  Cache cache(zone);
  start_recording(scratch / "trace");
  cache.free(cache.alloc());
  void* item = nullptr;
  {
    const Burst burst(cache);
    stop_recording();
    item = cache.alloc();
  }
  void* const other = cache.alloc();
  cache.free(item);
  cache.free(other);
  cr_assert_eq(zone.stats().used, 0);
}

Test(record, sees_caches_and_bursts_through_a_recovery) {
  const Decoded trace = recorded([] {
    Zone zone({.size = 64, .limit = 40});
    Cache cache(zone);
    run_script(cache);
    Burst burst(cache);
    run_script(burst);
  });
  cr_assert_eq(trace.words(), kScript + std::string(" ") + kScript);
}

Test(record, sees_signal_safe_calls_and_frees_after_a_grace_period) {
  urcu_memb_register_thread();
  on_first_cpu();
  const Decoded trace = recorded([] {
    Zone zone({.size = 64});
    void* const item = zone.alloc();
    cr_assert(zone.try_free(zone.try_alloc()));
    cr_assert(zone.free_rcu(item));
    zone.barrier();
  });
  urcu_memb_unregister_thread();
  cr_assert_eq(trace.words(), "a1 a1 f1 f1");
  cr_assert(trace.calls[3].is_uncached && !trace.calls[2].is_uncached);
}

Test(record, numbers_zones_apart_unless_one_takes_the_place_of_its_twin) {
  const Decoded trace = recorded([] {
    Zone stays({.size = 64});
    stays.free(stays.alloc());
    for (int i = 0; i < 5; ++i) {
      Zone passes({.size = 64});
      passes.free(passes.alloc());
    }
  });
  cr_assert_eq(trace.zones.size(), 2);
  cr_assert(trace.calls.front().zone == 0 && trace.calls.back().zone == 1);
}

// Every item is in demand. So if an allocation were written before the free that allowed it, the
// trace would show more live items than the zone has.
Test(record, never_reuses_an_item_before_its_free) {
  constexpr int64_t kItems = 2;
  constexpr int kThreads = 4;
  constexpr int kCallsEach = 100'000;
  const Decoded trace = recorded([] {
    Zone zone({.size = 64, .limit = kItems, .policy = "none"});
    std::vector<std::jthread> threads;
    while (threads.size() < kThreads) {
      threads.emplace_back([&] {
        for (int call = 0; call < kCallsEach; ++call) zone.free(zone.alloc());
      });
    }
  });
  int64_t live = 0;
  int64_t most = 0;
  int attempts = 0;
  for (const Decoded::Call& call : trace.calls) {
    live += call.op == 'a' ? 1 : call.op == 'f' ? -1 : 0;
    attempts += call.op == 'f' ? 0 : 1;
    most = std::max(most, live);
  }
  cr_assert_eq(attempts, kThreads * kCallsEach);
  cr_assert_eq(live, 0);
  cr_assert_leq(most, kItems);
}

Test(record, comes_and_goes_while_threads_run_the_zone_out) {
  Zone zone({.size = 64, .limit = 100, .cache_capacity = 32});
  const Scratch scratch;
  {
    const auto churn = [](auto& caller, const std::stop_token& stop) {
      while (!stop.stop_requested()) available(caller, 60);
    };
    const std::jthread plain([&](const std::stop_token& stop) { churn(zone, stop); });
    const std::jthread owner([&](const std::stop_token& stop) {
      for (Cache cache(zone); !stop.stop_requested(); available(cache, 60)) {
        Burst burst(cache);
        available(burst, 60);
      }
    });
    for (int round = 0; round < 30; ++round) {
      start_recording(scratch / "trace");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      stop_recording();
      cr_assert(decode(scratch / "trace").has_end);
    }
  }
  Items items = take(zone);
  cr_assert(items.size() == 100 && distinct(items));
  give(zone, items);
}

}  // namespace
}  // namespace uzone::test

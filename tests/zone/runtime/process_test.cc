// CPU sets, fork, signal handlers and ASan.
#include <sys/time.h>

#include <atomic>
#include <csignal>

#include "tests/percpu/storm.h"
#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

Test(process, runs_on_the_expected_path) { cr_assert_eq(uses_rseq(), rseq_expected()); }

// The library first looks when the set is one CPU, and not the lowest.
Test(process, the_cpu_set_may_be_sparse_and_may_change) {
  on_last_cpu();
  Zone zone({.size = 64, .limit = 200, .cache_capacity = 16});
  cr_assert_eq(available(zone), 200);
  for (const int cpu : cpus()) {
    move_to(cpu);
    cr_assert_eq(available(zone, 5), 5);
  }
  on_first_cpu();
  cr_assert_eq(available(zone), 200);
}

Test(process, a_child_recovers_items_and_makes_zones) {
  on_first_cpu();
  Zone zone({.size = 64, .limit = 100, .cache_capacity = 32});
  strand(zone, 10);
  // Another thread is inside another zone, or the list of zones. ASan's malloc cannot take that.
  std::atomic<bool> done = kAsan;
  std::thread busy([&] {
    on_last_cpu();
    while (!done) {
      Zone other({.size = 64});
      available(other, 100);
    }
  });
  if (kAsan) busy.join();
  for (int round = 0; round < 10; ++round) {
    const Ending ending = in_child([&] {
      Zone fresh({.size = 64, .limit = 50});
      strand(fresh, 10);
      if (available(zone) != 100 || available(fresh) != 50) std::abort();
    });
    cr_expect_eq(ending.status, 0, "%s", ending.errors.c_str());
  }
  done = true;
  if (busy.joinable()) busy.join();
  cr_assert_eq(available(zone), 100);
}

Test(process, try_calls_are_hits_alone) {
  on_first_cpu();
  Zone zone({.size = 64, .cache_capacity = 4});
  cr_assert_null(zone.try_alloc());
  Items items = take(zone, 20);
  const uint64_t trips = zone.stats().trips;
  while (zone.try_free(items.back())) items.pop_back();
  cr_assert_eq(zone.stats().stranded, 4);
  while (void* item = zone.try_alloc()) items.push_back(item);
  cr_assert(zone.stats().stranded == 0 && zone.stats().trips == trips && distinct(items));
  give(zone, items);

  Zone hooked({.size = 64, .dtor = [](void*, void*, void*) {}});
  items = take(hooked, 1);
  cr_assert_not(hooked.try_alloc() || hooked.try_free(items[0]));
  give(hooked, items);
}

Test(process, a_signal_handler_may_interrupt_any_call, .timeout = 50) {
  static Zone* shared;
  static std::atomic<uint64_t*> kept;
  static std::atomic<size_t> hits, faults;
  on_first_cpu();
  Zone zone({.size = 8, .limit = 40, .cache_capacity = 8});
  shared = &zone;
  std::signal(SIGALRM, [](int) {
    if (kept == nullptr) {
      kept = static_cast<uint64_t*>(shared->try_alloc());
      if (kept != nullptr) *kept = 1;
    } else if (*kept != 1) {
      ++faults;
    } else if (shared->try_free(kept)) {
      kept = nullptr;
      ++hits;
    }
  });
  itimerval timer{.it_interval = {0, 100}, .it_value = {0, 100}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  for (size_t round = 0; hits < 300 && faults == 0; ++round) {
    Items items = take(zone, round % 64 == 0 ? 50 : round % 12);
    for (void* item : items) *static_cast<volatile uint64_t*>(item) = 2;
    for (void* item : items) faults += *static_cast<volatile uint64_t*>(item) != 2 ? 1 : 0;
    give(zone, items);
  }
  timer = {};
  setitimer(ITIMER_REAL, &timer, nullptr);
  zone.free(kept);
  cr_assert(faults == 0 && available(zone) == 40);
}

bool asan_stops_a_read_of(const void* item, size_t offset) {
  const Ending ending = in_child(
      [&] { [[maybe_unused]] const char byte = static_cast<const volatile char*>(item)[offset]; });
  return ending.status != 0 && ending.errors.find("use-after-poison") != std::string::npos;
}

Test(process, asan_sees_free_items_wherever_they_are) {
  if (!kAsan) cr_skip_test("needs --config=asan");
  for (const size_t size : {4, 100}) {
    Zone zone({.size = size});
    Items items = take(zone, 2);
    void* const item = items.back();
    cr_assert_not(asan_stops_a_read_of(item, size - 1));
    give(zone, items, 1);
    cr_assert(asan_stops_a_read_of(item, size - 1), "in a cache");
    zone.reclaim(Reclaim::drain_cpus);
    cr_assert(asan_stops_a_read_of(item, 0), "in its slab");
    give(zone, items);
  }
}

Test(process, pages_go_back_to_the_user_unpoisoned) {
  static std::vector<char> arena(1 << 18);
  {
    Zone zone({.size = 64, .limit = 100, .map_pages = [](size_t, size_t align, void*) -> void* {
                 return arena.data() + (0 - address_of(arena.data())) % align;
               }});
    cr_assert_eq(available(zone), 100);
  }
  std::ranges::fill(arena, 1);
}

}  // namespace

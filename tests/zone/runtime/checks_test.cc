// Every fault that the checked build stops at, and injected failures.
#ifndef UZONE_CHECKED
#define UZONE_CHECKED  // for tools that read this file without its build flags
#endif

#include <sys/wait.h>
#include <urcu/urcu-memb.h>
#include <uzone/zone/burst.h>

#include <csignal>
#include <cstdio>
#include <optional>

#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

constexpr ZoneOptions kVictim{.name = "victim", .size = 100, .cache_capacity = 8};

TestSuite(checks, .init = on_first_cpu);

void require_stop(const char* fault, const void* address, const std::function<void()>& body) {
  const Ending ending = in_child(body);
  char where[32];
  std::snprintf(where, sizeof where, ": %p\n", address);
  for (const char* part : {"zone \"victim\"", fault, static_cast<const char*>(where)}) {
    cr_assert_neq(ending.errors.find(part), std::string::npos, "no '%s' in: %s", part,
                  ending.errors.c_str());
  }
  cr_assert(WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGABRT);
}

// Hidden from ASan, which would stop first.
[[gnu::no_sanitize_address, gnu::noinline]] void scribble(void* item, size_t offset) {
  volatile char* byte = static_cast<char*>(item) + offset;
  *byte = static_cast<char>(~*byte);
}

Test(checks, a_double_free_wherever_the_item_is) {
  Zone zone(kVictim);
  Cache cache(zone);
  Items items = take(zone, 40);
  zone.reclaim(Reclaim::drain_cpus);
  const Items freed(items.begin() + 1, items.end());
  // They fill the slot, then the bucket, and overflow into the depot; then they go to the slab.
  for (void* item : freed) zone.free(item);
  for (int pass = 0; pass < 2; ++pass) {
    for (void* item : freed) require_stop("double free", item, [&] { zone.free(item); });
    zone.reclaim(Reclaim::drain_cpus);
  }
  void* const item = items[0];
  require_stop("double free", item, [&] { zone.free_bulk(Items{item, item}); });
  cache.free(item);
  require_stop("double free", item, [&] { cache.free(item); });
  require_stop("double free", item, [&] { zone.free(item); });
  require_stop("double free", item, [&] {
    available(zone, 1);
    zone.try_alloc();  // makes room
    zone.try_free(item);
  });
}

Test(checks, a_double_free_of_a_deferred_item) {
  Zone zone(kVictim);
  void* item = zone.alloc();
  for (const bool again_deferred : {false, true}) {
    require_stop("double free", item, [&] {
      urcu_memb_register_thread();
      urcu_memb_read_lock();
      zone.free_rcu(item);
      again_deferred ? static_cast<void>(zone.free_rcu(item)) : zone.free(item);
    });
  }
  zone.free(item);
}

Test(checks, foreign_and_interior_pointers) {
  Zone zone(kVictim), other({.size = 100});
  int local = 0;
  require_stop("foreign", &local, [&] { zone.free(&local); });
  void* item = other.alloc();
  require_stop("foreign", item, [&] { zone.free(item); });
  other.free(item);
  item = zone.alloc();
  for (const size_t offset : {1, 16, 99}) {
    void* inside = static_cast<char*>(item) + offset;
    require_stop("interior", inside, [&] { zone.free(inside); });
  }
  zone.free(item);
}

Test(checks, an_item_of_another_zone_on_the_keg) {
  Zone zone(kVictim);
  for (int made = 0; made < 70; ++made) {
    Zone secondary({.primary = zone});
    void* item = secondary.alloc();
    require_stop("foreign", item, [&] { zone.free(item); });
    secondary.free(item);
  }
}

Test(checks, an_overrun) {
  Zone zone(kVictim);
  void* item = zone.alloc();
  for (const size_t offset : {100, 107, 115}) {
    require_stop("overrun", item, [&] {
      scribble(item, offset);
      zone.free(item);
    });
  }
  scribble(item, 99);
  zone.free(item);
}

Test(checks, a_write_after_free) {
  for (const bool with_init : {false, true}) {
    ZoneOptions options = kVictim;
    if (with_init) options.init = [](void*, void*) { return true; };
    std::optional<Zone> zone(std::in_place, options);
    void* item = zone->alloc();
    zone->free(item);
    for (const size_t offset : {0, 50, 99}) {
      scribble(item, offset);
      require_stop("write after free", item, [&] { take(*zone, 20); });
      require_stop("write after free", item, [&] { zone.reset(); });
      scribble(item, offset);
    }
  }
}

Test(checks, a_leak_at_destruction) {
  // The child takes the item, since it does not answer for those that were live at the fork.
  std::optional<Zone> zone(std::in_place, ZoneOptions{.name = "victim", .size = 100, .limit = 1});
  void* const only = zone->alloc();
  zone->free(only);
  require_stop("leak at destruction: 1 ", only, [&] {
    zone->alloc();
    zone.reset();
  });
}

Test(checks, failures_can_be_injected) {
  Zone zone(kVictim);
  Cache cache(zone);
  zone.inject_failures(3, 2);
  std::string outcomes;
  for (int call = 0; call < 9; ++call) {
    outcomes += (call % 2 == 0 ? available(zone, 1) : available(cache, 1)) == 1 ? '.' : 'x';
  }
  cr_assert_str_eq(outcomes.c_str(), "..x..x..x");
  cr_assert_eq(zone.stats().failures, 3);
  zone.inject_failures(0);
  cr_assert_eq(available(zone, 100), 100);
}

Test(checks, calls_through_a_burst_are_checked) {
  Zone zone(kVictim);
  void* item = zone.alloc();
  require_stop("double free", item, [&] {
    Burst burst(zone);
    burst.free(item);
    burst.free(item);
  });
  zone.free(item);
}

Test(checks, a_burst_must_end_before_its_zone_or_cache) {
  for (const bool owned : {false, true}) {
    const Ending ending = in_child([&] {
      std::optional<Zone> zone(kVictim);
      std::optional<Cache> cache(*zone);
      const Burst burst = owned ? Burst(*cache) : Burst(*zone);
      cache.reset();
      zone.reset();
    });
    cr_assert_neq(ending.errors.find("before one of its Bursts"), std::string::npos);
  }
}

}  // namespace

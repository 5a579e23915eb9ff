// Zones on a machine that is said to have a domain for each of two CPUs. real_nodes_test.cc asks
// the kernel where the pages are.
#include <uzone/percpu/topology.h>
#include <uzone/slab/page_map.h>
#include <uzone/uzone.h>
#include <uzone/zone/burst.h>

#include <atomic>
#include <cerrno>
#include <stdexcept>

#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

// No machine has this node, so the kernel refuses to put pages there.
constexpr int kFarNode = 1000;

void pretend() {
  if (cpus().size() < 2) cr_skip_test("needs two CPUs");
  internal::Topology& machine = internal::machine_topology();
  machine = {.usable_nodes = {0, kFarNode},
             .node_of_domain = {0, kFarNode},
             .domain_of_group = {0, 1},
             .group_of_cpu = std::vector<uint16_t>(cpus().back() + 1)};
  machine.group_of_cpu.back() = 1;
}

TestSuite(domains, .init = pretend, .timeout = 50);

size_t count_on(const Items& items, size_t domain) {
  return std::ranges::count(items, domain,
                            [](void* item) { return internal::page_map::find(item)->domain; });
}

template <class Caller>
void require_each_cpu_gets_its_own(Caller& caller) {
  on_first_cpu();
  const Items first = take(caller, 3000);
  on_last_cpu();
  const Items last = take(caller, 3000);
  // A Cache that has moved uses up what it holds.
  cr_assert(count_on(first, 0) == 3000 && count_on(last, 1) >= 3000 - 512);
}

Test(domains, each_cpu_allocates_from_its_own) {
  Zone zone({.size = 64, .may_leak = true}), other({.size = 64, .may_leak = true});
  require_each_cpu_gets_its_own(zone);
  Cache cache(other);
  require_each_cpu_gets_its_own(cache);
  const std::vector<DomainStats> domains = zone.stats().domains;
  cr_assert(domains.size() == 2 && domains[0].node == 0 && domains[1].node == kFarNode);
  cr_assert(domains[1].misplaced && domains[1].slab_bytes >= 3000 * 64);
}

Test(domains, flushed_items_go_home_and_are_counted) {
  Zone zone({.size = 64});
  on_first_cpu();
  Items items = take(zone, 5000);
  const size_t left_over = zone.stats().stranded;
  on_last_cpu();
  give(zone, items);
  zone.reclaim(Reclaim::trim);
  const ZoneStats stats = zone.stats();
  cr_assert_eq(stats.cross_frees + stats.stranded - left_over, 5000);
  cr_assert(stats.domains[1].cross_frees == stats.cross_frees && stats.domains[1].in_depot == 0);
  cr_assert(format_stats({&stats, 1}).find("XDOMAIN") != std::string::npos);
}

template <class Caller>
void require_no_foreign_item_is_reused(Zone& zone, Caller& caller, Items foreign) {
  for (size_t bulk = 1; !foreign.empty(); bulk = bulk % 7 + 1) {
    Items mixed = take(caller, 3);
    cr_assert_eq(count_on(mixed, 1), 3);
    for (size_t i = 0; i < bulk && !foreign.empty(); ++i, foreign.pop_back())
      mixed.insert(mixed.begin() + i % 3, foreign.back());
    bulk % 2 == 0 ? caller.free_bulk(mixed) : give(caller, mixed);
  }
  cr_assert_eq(zone.stats().used, 0);
}

Test(domains, with_a_cross_bucket_no_cpu_reuses_a_foreign_item) {
  for (const char* policy : {"adaptive:cross=on", "uma:cross=on", "freebsd-14", "none:cross=on"}) {
    Zone zone({.size = 64, .policy = policy});
    const auto foreign = [&] {
      on_first_cpu();
      Items items = take(zone, 2000);
      on_last_cpu();
      return items;
    };
    require_no_foreign_item_is_reused(zone, zone, foreign());
    {
      Cache cache(zone);
      require_no_foreign_item_is_reused(zone, cache, foreign());
      Items items = foreign();
      Burst burst(zone);
      require_no_foreign_item_is_reused(zone, burst, items);
    }
    const uint64_t trips = zone.stats().trips;
    zone.reclaim(Reclaim::drain_cpus);
    cr_assert(zone.stats().cross_frees == 6000 && zone.stats().slab_bytes == 0, "%s", policy);
    cr_assert(policy[0] == 'n' || trips < 200, "%s goes home in batches", policy);
  }
}

Test(domains, the_limit_is_the_whole_zones_and_a_domain_borrows) {
  for (const char* policy : {"adaptive", "adaptive:cross=on"}) {
    Zone zone({.size = 64, .limit = 1000, .policy = policy});
    on_first_cpu();
    cr_assert_eq(available(zone), 1000);
    on_last_cpu();
    Items items = take(zone);
    cr_assert(items.size() == 1000 && count_on(items, 0) == 1000 && distinct(items));
    cr_assert_geq(zone.stats().domains[1].borrowed, 1000);  // a drain sends some home again
    give(zone, items);
    on_first_cpu();
    cr_assert_eq(available(zone), 1000);
  }
}

Test(domains, a_sleeper_is_woken_by_a_free_on_another_domain) {
  Zone zone({.size = 64, .limit = 1, .may_leak = true});
  on_first_cpu();
  void* const only = zone.alloc();
  void* got = nullptr;
  std::thread sleeper([&] {
    on_last_cpu();
    got = zone.alloc({.wait = kForever});
  });
  while (zone.stats().sleeps == 0) std::this_thread::yield();
  zone.free(only);
  sleeper.join();
  cr_assert_eq(got, only);
}

Test(domains, preallocation_follows_the_callers_affinity) {
  const Zone everywhere({.size = 64, .prealloc = 1000});
  cr_assert_eq(everywhere.stats().domains[0].in_depot, 500);
  cr_assert_eq(everywhere.stats().domains[1].in_depot, 500);
  on_last_cpu();
  const Zone pinned({.size = 64, .prealloc = 1000});
  cr_assert_eq(pinned.stats().domains[1].in_depot, 1000);
}

Test(domains, round_robin_deals_evenly_and_a_secondary_follows) {
  Zone zone({.size = 64, .policy = "none", .may_leak = true, .placement = Placement::round_robin});
  Zone secondary({.primary = zone, .policy = "none", .may_leak = true});
  on_first_cpu();
  cr_assert_eq(count_on(take(zone, 640), 1), 320);
  cr_assert_eq(count_on(take(secondary, 640), 1), 320);
  cr_assert_eq(zone.stats().cross_frees, 0);
}

Test(domains, impossible_placements_are_refused) {
  Zone primary({.size = 64});
  for (const ZoneOptions& options : std::initializer_list<ZoneOptions>{
           {.size = 64, .placement = Placement::fixed, .node = 7},
           {.size = 64, .node = kFarNode},
           {.primary = primary, .placement = Placement::round_robin},
           {.size = 64, .adopts = true, .placement = Placement::fixed}}) {
    cr_assert_throw(Zone{options}, std::invalid_argument);
  }
}

Test(domains, from_c) {
  uzone_options options = {};
  options.size = 64;
  options.prealloc = 10;
  options.placement = UZONE_FIXED + 1;
  cr_assert(uzone_create(&options) == nullptr && errno == EINVAL);
  options.placement = UZONE_FIXED;
  options.node = kFarNode;
  uzone_zone* const zone = uzone_create(&options);
  uzone_stats stats;
  uzone_domain_stats domain;
  cr_assert(uzone_get_stats(zone, &stats) && stats.domains == 1);
  cr_assert(uzone_get_domain_stats(zone, 0, &domain));
  cr_assert(domain.node == kFarNode && domain.misplaced && domain.in_depot == 10);
  cr_assert(!uzone_get_domain_stats(zone, 1, &domain) && errno == EINVAL);
  uzone_destroy(zone);
}

}  // namespace

// The counted engine on traces whose counts follow from arithmetic, and on random ones.
#include "sim/engine/counted/counted.h"

#include <criterion/criterion.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "sim/base/random.h"
#include "sim/scenario/options.h"
#include "sim/scenario/policy_list.h"

using namespace zonesim;

namespace {

CountedRun run(const std::string& csv, Scenario scenario) {
  const char* const folder = std::getenv("TEST_TMPDIR");
  scenario.input =
      std::string(folder != nullptr ? folder : "/tmp") + "/trace" + std::to_string(getpid());
  std::FILE* const file = std::fopen(scenario.input.c_str(), "w");
  cr_assert(file != nullptr && std::fputs(csv.c_str(), file) != EOF && std::fclose(file) == 0);
  const Input input(scenario.input, Passes::one);
  std::remove(scenario.input.c_str());
  return run_counted(input, scenario);
}

Counts count(const std::string& csv, const char* policy, Scenario scenario = {}) {
  scenario.policies = {policy};
  return run(csv, scenario).results.at(0).zones.at(0).counts;
}

std::string repeat(const std::string& rows, int times) {
  std::string text;
  while (times-- > 0) text += rows;
  return text;
}

std::string random_trace(Random& random) {
  const uint64_t largest = random.between(1, 40);
  std::string csv = "time,cpu,zone,op,count\n";
  for (int row = 0; row < 600; ++row) {
    csv += std::to_string(row) + "," + std::to_string(random.below(3)) +
           (random.below(2) ? ",a" : ",b") + (random.below(2) ? ",alloc," : ",free,") +
           (random.below(2) ? "" : std::to_string(random.between(0, largest))) + "\n";
  }
  return csv;
}

}  // namespace

// With a size of 8, the first get fetches 8 + 3. The put of 10 finds 8 cached and room for only 12,
// so it flushes those 8. Only 3 of the 10 were allocated in the trace.
Test(counted, follows_a_worked_example) {
  const Counts counts = count("op,count\nalloc,3\nfree,10\nalloc,2\n", "dpdk-22.11:size=8");
  cr_assert(counts.allocs == 5 && counts.frees == 10 && counts.earlier_frees == 7);
  cr_assert(counts.trips == 2 && counts.objects_moved == 11 + 8);
  cr_assert(counts.peak_live == 3 && counts.peak_cached == 10);
  cr_assert(counts.used == 2 && counts.free == 11 + 7 - 2);
  cr_assert(counts.bound_trips == 1u);
}

Test(counted, without_a_cache_every_call_is_a_trip) {
  const Counts counts = count("op,count\nalloc,5\nalloc,0\nfree,2\nfree,3\n", "none");
  cr_assert(counts.trips == 3 && counts.objects_moved == 10 && counts.peak_cached == 0);
  cr_assert(counts.bound_trips == 3u);
}

Test(counted, a_slot_serves_all_pairs_but_the_first) {
  const std::string pairs = "op\n" + repeat("alloc\nfree\n", 50);
  cr_assert_eq(count(pairs, "uma:slot=cpu").slot_hits, 49);
  cr_assert_eq(count(pairs, "uma").slot_hits, 0);
}

Test(counted, only_a_global_slot_crosses_cpus_and_it_has_no_bound) {
  const std::string handed_over = "cpu,op\n" + repeat("0,alloc\n1,free\n", 50);
  cr_assert_eq(count(handed_over, "none:slot=cpu").slot_hits, 0);
  const Counts global = count(handed_over, "none:slot=global");
  cr_assert(global.slot_hits == 49 && global.trips == 1 && global.peak_cached == 1 &&
            !global.bound_trips);
}

Test(counted, a_warm_up_keeps_the_caches_and_drops_the_counts) {
  Scenario scenario;
  scenario.router.warm_up_ns = 2'000'000'000;
  const Counts counts = count("time,op,count\n0,alloc,90\n1,free,86\n2,alloc,1\n3,free,2\n",
                              "dpdk-26.07:size=200", scenario);
  cr_assert(counts.allocs == 1 && counts.frees == 2 && counts.trips == 0 &&
            counts.bound_trips == 0u);
  cr_assert(counts.peak_live == 5 && counts.peak_cached == 100 - 3);
}

// CPU 0 is left holding all ten items that the limit allows.
Test(counted, recovery_saves_an_allocation_that_stranded_items_would_fail) {
  const std::string csv = "cpu,zone,op,count\n0,z,alloc,10\n0,z,free,10\n1,z,alloc,4\n";
  Scenario scenario;
  scenario.limits = {{"z", 10}};
  const Counts stranded = count(csv, "dpdk-26.07", scenario);
  cr_assert(stranded.failures == 4 && stranded.allocs == 10 && !stranded.bound_trips);
  const Counts saved = count(csv, "dpdk-26.07:recover=on", scenario);
  cr_assert(saved.failures == 0 && saved.allocs == 14 && saved.recovered == 10 &&
            !saved.bound_trips);
  cr_assert_eq(saved.used + saved.free, 10);
}

Test(counted, with_recovery_exactly_the_limit_can_be_live) {
  std::string csv = "cpu,zone,op\n";
  for (int i = 0; i < 120; ++i) csv += std::to_string(i % 7) + ",z,alloc\n";
  Scenario scenario;
  scenario.limits = {{"z", 100}};
  for (const std::string& name : policy_names()) {
    const Counts counts = count(csv, (name + ":recover=on").c_str(), scenario);
    cr_assert(counts.allocs == 100 && counts.failures == 20, "%s", name.c_str());
  }
}

Test(counted, no_policy_beats_the_bound_or_exceeds_its_capacity) {
  Random random(1);
  Scenario scenario;
  for (const std::string& name : policy_names()) {
    scenario.policies.insert(scenario.policies.end(), {name + ":slot=none", name + ":slot=cpu"});
  }
  for (int round = 0; round < 60; ++round) {
    scenario.capacity = random.between(3, 70);
    scenario.router.warm_up_ns = round % 2 * 100'000'000'000;
    for (const PolicyResult& result : run(random_trace(random), scenario).results) {
      for (const ZoneResult& zone : result.zones) {
        cr_assert_geq(zone.counts.trips, zone.counts.bound_trips.value(), "%s",
                      result.policy.text.c_str());
        cr_assert_leq(zone.counts.peak_cached, 3 * result.policy.capacity, "%s",
                      result.policy.text.c_str());
      }
    }
  }
}

// The first two items fail, and so only the third is freed.
Test(counted, leaves_out_the_free_of_a_failed_allocation) {
  Scenario scenario;
  scenario.limits = {{"z", 1}};
  const Counts counts = count("zone,op,count\nz,alloc,2\nz,alloc,1\nz,free,3\n", "none", scenario);
  cr_assert(counts.failures == 2 && counts.allocs == 1 && counts.frees == 1);
}

// Each of 4 CPUs fills 2 rings of 1,024, by single calls. With a size of 256, DPDK 22.11 fetches
// 257 on a miss, and 26.07 fetches 128. After that, virtio replaces each buffer that it receives.
Test(counted, the_rings_fill_is_counted_and_shown_apart) {
  Scenario scenario;
  scenario.policies = {"none", "dpdk-22.11:size=256", "dpdk-26.07:size=256"};
  const uint64_t fill_trips[] = {4 * 2048, 4 * 8, 4 * 16};
  set_option(scenario, "driver", "virtio");
  set_option(scenario, "application", "receive");
  set_option(scenario, "shaper", "none");
  const CountedRun counted = run_counted(Input(scenario.input, Passes::one), scenario, 50'000);
  const uint64_t packets = counted.input.delivered;
  cr_assert_geq(packets, 50'000);
  for (size_t i = 0; i < counted.results.size(); ++i) {
    const Counts total = counted.results[i].total();
    cr_assert(total.fill_allocs == 8192 && total.fill_trips == fill_trips[i]);
    cr_assert(total.allocs == 8192 + packets && total.frees == packets && total.used == 8192);
  }
}

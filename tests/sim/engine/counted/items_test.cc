// What the counted engine says of single items and moments: reuse, failures, timelines, memory.
#include <criterion/criterion.h>

#include "sim/base/error.h"
#include "sim/engine/counted/counted.h"
#include "sim/report/occupancy.h"
#include "tests/sim/support/fixtures.h"

using namespace zonesim;

namespace {

CountedRun run(const std::string& csv, const char* policy, Scenario scenario = {}) {
  const fixtures::TemporaryFile file(csv);
  scenario.policies = {policy};
  return run_counted(Input(file.path(), Passes::one), scenario);
}

ZoneResult zone(const std::string& csv, const char* policy, const Scenario& scenario = {}) {
  return run(csv, policy, scenario).results.at(0).zones.at(0);
}

}  // namespace

// Six items, then pairs. A stack reuses the newest; a queue has five frees between an item's uses.
Test(items, reuse_distance_tells_a_stack_from_a_queue) {
  std::string csv = "op,count\nalloc,6\nfree,6\n";
  for (int i = 0; i < 50; ++i) csv += "alloc,\nfree,\n";
  const Counts stack = zone(csv, "none:depot=lifo").counts;
  cr_assert(stack.distinct_items == 6 && stack.reuses[0] == 50 && stack.reuse_distance(99) == 0u);
  const Counts queue = zone(csv, "none:depot=fifo").counts;
  cr_assert(queue.distinct_items == 6 && queue.reuses[3] == 50 && queue.reuse_distance(50) == 7u);
}

Test(items, miss_rates_are_per_call_and_per_object) {
  const Counts counts = zone("op,count\nalloc,3\nfree,2\nalloc,1\n", "dpdk-22.11:size=9").counts;
  cr_assert(counts.calls == 3 && counts.calls_per_trip() == 3.0);
  cr_assert(counts.objects_per_object_moved() == 6.0 / (9 + 3));
}

Test(items, remote_frees_and_distinct_items_restart_after_a_warm_up) {
  const std::string csv =
      "time,cpu,op,count\n0,0,alloc,9\n0,1,free,4\n2,0,free,2\n2,1,free,1\n2,1,alloc,4\n";
  const Counts whole = zone(csv, "none").counts;
  cr_assert(whole.remote_frees == 5 && whole.distinct_items == 9);
  Scenario scenario;
  scenario.router.warm_up_ns = 1'000'000'000;
  const Counts warm = zone(csv, "none", scenario).counts;
  cr_assert(warm.remote_frees == 1 && warm.distinct_items == 4);
  cr_assert_eq(zone("cpu,op\n1,free\n", "none").counts.remote_frees, 0);
}

Test(items, the_first_failure_names_the_cpus_that_hold_the_free_items) {
  const std::string csv =
      "time,cpu,zone,op,count\n0,5,z,alloc,10\n1,5,z,free,2\n2,9,z,free,5\n3,2,z,alloc,4\n"
      "4,2,z,alloc,8\n";
  Scenario scenario;
  scenario.limits = {{"z", 11}};
  const Failure stranded = zone(csv, "dpdk-26.07", scenario).first_failure.value_or(Failure());
  cr_assert(stranded.cpu == 2 && stranded.wanted == 4 && stranded.items.time_ns == 3'000'000'000);
  cr_assert(stranded.items.live() == 3 && stranded.within_reach == 1);
  // Recovery would have served this call, but not the next: 3 + 4 + 8 are live at the end.
  cr_assert(stranded.cause == Failure::Cause::exhaustion && stranded.most_live == 15);
  cr_assert(stranded.stranded.size() == 2 && stranded.stranded[0].cpu == 9 &&
            stranded.stranded[0].items == 5 && stranded.stranded[1].cpu == 5);

  const CountedRun recovering = run(csv, "dpdk-26.07:recover=on", scenario);
  const Failure real = recovering.results[0].zones[0].first_failure.value_or(Failure());
  cr_assert(real.items.event == 5 && real.stranded.empty() &&
            real.cause == Failure::Cause::exhaustion);
  cr_assert(recovering.caveats.at(0).find("z ran short 1 time") != std::string::npos);
}

Test(items, recovery_is_the_cure_only_if_the_whole_run_then_passes) {
  const auto cause = [](const std::string& rows) {
    Scenario scenario;
    scenario.limits = {{"a", 100}, {"b", 100}};
    // CPU 0 keeps 96 of zone a cached, so CPU 1 cannot have 10.
    const std::string csv =
        "cpu,zone,op,count\n0,a,alloc,32\n0,a,free,32\n1,a,alloc,10\n0,b,alloc,0\n" + rows;
    const Failure failure = zone(csv, "dpdk-22.11:size=64", scenario).first_failure.value();
    return std::pair(failure.cause, failure.exhausted_zone);
  };
  using enum Failure::Cause;
  std::string leaking;
  std::string swinging;
  for (int i = 0; i < 100; ++i) {
    leaking += "1,a,alloc,8\n1,a,free,6\n";
    swinging += "1,a,alloc,200\n1,a,free,200\n";
  }
  cr_assert(cause("1,a,alloc,90\n") == std::pair(stranded, std::string()));
  cr_assert(cause("1,a,alloc,91\n") == std::pair(exhaustion, std::string("a")));
  cr_assert(cause("1,b,alloc,101\n") == std::pair(exhaustion, std::string("b")));
  cr_assert(cause(swinging) == std::pair(exhaustion, std::string("a")));
  cr_assert(cause(leaking) == std::pair(leak, std::string("a")));
}

Test(items, freebsd_14_sizes_each_zone_from_the_whole_trace) {
  std::string csv =
      "cpu,zone,op,size\n0,small,alloc,64\n0,large,alloc,\n0,limited,alloc,64\n0,mbuf,alloc,256\n";
  for (int row = 0; row < 600; ++row) csv += std::to_string(row % 8) + ",small,alloc,64\n";
  Scenario scenario;
  scenario.limits = {{"limited", 640}};
  const CountedRun counted = run(csv + "0,large,free,2048\n", "freebsd-14", scenario);
  std::vector<uint32_t> sizes;
  for (const ZoneResult& one : counted.results[0].zones) sizes.push_back(one.policy.size);
  cr_assert(sizes == (std::vector<uint32_t>{254, 8, 640 / (4 * 8), 254}));
}

Test(items, a_timeline_is_bounded_and_survives_a_spike_and_idle_years) {
  std::string csv = "time,op,count\n";
  for (int i = 0; i < 5000; ++i) {
    const std::string time = std::to_string(i < 2500 ? i : i + 100'000'000);
    const char* const count = i == 1234 ? "77\n" : "1\n";
    for (const char* op : {",alloc,", ",free,"}) csv.append(time).append(op).append(count);
  }
  cr_assert(zone(csv, "none").timeline.empty());
  Scenario scenario;
  scenario.keeps_timeline = true;
  const auto points = occupancy_chart(run(csv, "none", scenario).results[0], 0).series.at(0).points;
  cr_assert(points.size() >= 256 && points.size() <= 512 && points.back().x < 6000);
  cr_assert(std::any_of(points.begin(), points.end(), [](auto point) { return point.y == 77; }));
}

Test(items, a_leak_stops_at_max_memory) {
  std::string csv = "op,count\n";
  for (int i = 0; i < 10'000; ++i) csv += "alloc,100000\n";
  Scenario scenario;
  scenario.max_memory = 50'000'000;
  cr_assert_throw(run(csv, "uma", scenario), InputError);
}

// Verdicts on made-up results.
#include <algorithm>

#include "sim/commands/compare/verdict.h"

#include <criterion/criterion.h>

#include "sim/engine/counted/counts.h"

using namespace zonesim;

namespace {

PolicyResult result(const char* policy, uint64_t trips, uint64_t failures = 0) {
  const Counts counts{.allocs = 500'000,
                      .frees = 500'000,
                      .failures = failures,
                      .trips = trips + 5000,
                      .fill_trips = 5000,
                      .bound_trips_after_fill = 1000};
  const PolicySpec spec = parse_policy(policy, 512);
  return {spec,
          {{.name = "mbuf", .item_size = 256, .limit = 0, .counts = counts, .policy = spec}},
          std::nullopt};
}

// At 1 Mpps, where a CPU has 500 ns for a packet.
void expect(std::vector<PolicyResult> results, const char* sentence,
            const std::optional<Timing>& timing = {}) {
  CountedRun run;
  run.results = std::move(results);
  if (timing)
    run.results[0].router = {.offered_packets = 1'000'000, .offered_ns = kNsPerSecond, .cpus = {}};
  const std::string got = verdict(run, timing);
  cr_assert_str_eq(got.c_str(), sentence);
}

struct Time {
  double ns;
  Difference to_fastest;
  double high = 0;
};

// At 3 GHz.
Timing timing_of(const std::vector<Time>& times) {
  Timing timing;
  timing.cycles_per_ns = 3;
  timing.fastest = std::ranges::min_element(times, {}, &Time::ns) - times.begin();
  for (const Time& time : times)
    timing.policies.push_back(
        {.cpu_ns = time.ns, .to_fastest = {.high = time.high, .outcome = time.to_fastest}});
  return timing;
}

using enum Difference;

}  // namespace

Test(verdict, names_the_winner_wherever_it_stands) {
  expect({result("adaptive", 4000), result("uma", 2000), result("magazine", 2500)},
         "uma makes the fewest trips (2.00 per 1000 objects, 2.00 times the fewest possible), "
         "20.0% fewer "
         "than magazine. So few trips cost next to nothing: only timing can say which is faster.");
}

Test(verdict, says_ties_as_ties) {
  expect({result("uma", 2000), result("adaptive", 8000), result("magazine", 2020)},
         "uma and magazine tie for the fewest trips (2.00 per 1000 objects, 2.00 times the fewest "
         "possible), "
         "75.0% fewer than adaptive.");
}

Test(verdict, a_global_slot_wins_nothing_on_trips) {
  expect({result("uma:slot=global", 5000), result("uma", 6000)},
         "uma makes 6,000 trips (6.00 per 1000 objects, 6.00 times the fewest possible). Trips do "
         "not show "
         "the lock in uma:slot=global, which is left out.");
}

Test(verdict, time_decides_even_with_few_trips) {
  expect({result("uma:slot=global", 1), result("uma", 9), result("adaptive", 5)},
         "Use adaptive; uma is at most 3.0 cycles a packet behind, which hardly matters. "
         "uma:slot=global "
         "takes 8.0 times as long: an extra 420 cycles a packet, or 14% of a core at this load.",
         timing_of({{160, slower}, {21, slower}, {20, same}}));
}

Test(verdict, says_when_a_difference_does_not_matter) {
  const std::vector<PolicyResult> two = {result("uma", 2000), result("adaptive", 2000)};
  expect(two, "No difference that matters: 0.3 cycles a packet.",
         timing_of({{20, same}, {20.1, same}}));
  expect(two,
         "No difference that matters: adaptive is fastest and uma takes 10% longer, but that is "
         "only 6.0 cycles a packet, or 0.2% of a core at this load.",
         timing_of({{22, slower}, {20, same}}));
  expect(two,
         "Use adaptive. uma takes 30% longer: an extra 18 cycles a packet, or 0.6% of a core at "
         "this load.",
         timing_of({{26, slower}, {20, same}}));
}

Test(verdict, does_not_part_two_that_cannot_be_told_apart) {
  expect({result("uma", 9), result("magazine", 9), result("adaptive", 9)},
         "Use adaptive. uma and magazine take at least 24% longer: an extra 14 cycles a packet, or "
         "0.5% of a core at this load.",
         timing_of({{24.8, slower, 1.27}, {25.2, slower, 1.29}, {20, same}}));
}

Test(verdict, keeps_inconclusive_apart_from_the_same) {
  Timing timing = timing_of({{20, same}, {21, inconclusive, 1.5}});
  timing.time_to_settle = std::chrono::seconds(42);
  expect({result("uma", 2000), result("adaptive", 2000)},
         "Inconclusive: adaptive cannot yet be told from uma, and may be up to 30 cycles a packet "
         "behind. About --max-time 45s should settle it, or an idle machine.",
         timing);
}

Test(verdict, failures_decide_before_trips) {
  expect({result("uma", 10, 7), result("adaptive", 4000)},
         "At these limits adaptive fails no allocation, against 7 for uma.");
}

Test(verdict, lightness_ignores_the_fill_and_policies_that_do_not_cache) {
  cr_assert(is_too_light({{result("uma", 999), result("none", 1'000'000)}}));
  cr_assert(!is_too_light({{result("uma", 999), result("adaptive", 1000)}}));
}

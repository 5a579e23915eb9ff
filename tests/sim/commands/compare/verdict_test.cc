// Verdicts on made-up results.
#include "sim/commands/compare/verdict.h"

#include <criterion/criterion.h>

#include "sim/engine/counted/lightness.h"

using namespace zonesim;

namespace {

PolicyResult result(const char* policy, uint64_t trips, uint64_t failures = 0) {
  const Counts counts{.allocs = 500'000,
                      .frees = 500'000,
                      .failures = failures,
                      .trips = trips + 5000,
                      .fill_trips = 5000,
                      .bound_trips_after_fill = 1000};
  return {parse_policy(policy, 512), {{"mbuf", 256, 0, counts}}, std::nullopt};
}

void expect(const std::vector<PolicyResult>& results, const char* sentence,
            const std::optional<Timing>& timing = {}) {
  const std::string got = verdict(results, timing);
  cr_assert_str_eq(got.c_str(), sentence);
}

}  // namespace

Test(verdict, names_the_winner_wherever_it_stands) {
  expect({result("adaptive", 4000), result("uma", 2000), result("magazine", 2500)},
         "uma makes the fewest trips (2.00 per 1000 objects, 2.00 times the bound), 20.0% fewer "
         "than magazine.");
}

Test(verdict, says_ties_as_ties) {
  expect({result("uma", 2000), result("adaptive", 4000), result("magazine", 2020)},
         "uma and magazine tie for the fewest trips (2.00 per 1000 objects, 2.00 times the bound), "
         "50.0% fewer than adaptive.");
  Timing timing;
  timing.policies = {{.median_ns = 10.1, .ties_with_fastest = true},
                     {.median_ns = 10, .fastest = true, .ties_with_fastest = true}};
  expect({result("uma", 2000), result("magazine", 2000)},
         "uma and magazine tie on trips (2.00 per 1000 objects, 2.00 times the bound); in measured "
         "time all tie (10.0 ns per packet).",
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

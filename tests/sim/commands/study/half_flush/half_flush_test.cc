// The half-flush study: its counts against arithmetic, and its judging on fixed figures.
#include <criterion/criterion.h>

#include <algorithm>
#include <cmath>
#include "sim/commands/study/half_flush/half_flush.h"
#include "tests/sim/commands/study/gains.h"

namespace zonesim::half_flush {
namespace {

Counts counts(uint64_t trips, uint64_t moved) {
  return {.allocs = 480'000, .frees = 480'000, .trips = trips, .objects_moved = moved};
}

// The old rule makes 2,000 trips and misses 1 in 20.
Traffic traffic(const char* name, Shape shape, const Counts& half_rule) {
  const RuleCounts rules{counts(2000, 48'000), half_rule, counts(3000, 30'000)};
  return {name, shape, rules, rules};
}

SizeCurve curve(uint32_t rx_refill, uint32_t tx_free, uint64_t trips_below) {
  return {rx_refill,
          tx_free,
          {{127, {counts(1200, 0), counts(trips_below, 0), counts(6000, 0)}},
           {128, {counts(1000, 0), counts(2000, 0), counts(6000, 0)}}}};
}

Figures published() {
  return {.enough_trips = 1000,
          .traffic = {traffic("wan", Shape::shaped, counts(2000, 20'000)),
                      traffic("pipe", Shape::pipelined, counts(4000, 48'000))},
          .curves = {curve(64, 64, 3000)}};
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

Test(half_flush, the_published_figures_hold) {
  const std::vector<Finding> findings = judge(published());
  cr_assert(overall(findings) == Outcome::holds);
  cr_assert(has(findings[0].measured, "1 in 20.0 to 1 in 48.0 on wan; 2.4 times"));
  cr_assert(has(findings[1].measured, "2.0 times"));
  cr_assert(has(findings[2].measured, "1.50 times the trips at 127 with TX frees of 64"));
  cr_assert_not(findings[2].is_claim());
  cr_assert(has(verdict(published()), "old rule moves 2.4 times as many objects"));
  cr_assert(has(verdict(published()), "makes 2.0 times the trips"));
}

Test(half_flush, each_part_fails_just_short_of_its_threshold) {
  Figures figures = published();
  figures.traffic = {traffic("wan", Shape::shaped, counts(2000, 26'700)),
                     traffic("pipe", Shape::pipelined, counts(2999, 48'000))};
  figures.curves = {curve(64, 64, 2999)};
  cr_assert(overall(judge(figures)) == Outcome::fails);
}

Test(half_flush, a_part_that_holds_in_some_cases_names_them) {
  Figures figures = published();
  figures.traffic.push_back(traffic("bursts", Shape::shaped, counts(2000, 40'000)));
  figures.traffic[1].equal_capacity.half_rule.trips = 2000;
  figures.curves.push_back(curve(64, 32, 2100));
  const std::vector<Finding> findings = judge(figures);
  cr_assert(overall(findings) == Outcome::conditional);
  cr_assert(findings[0].condition == "on wan");
  cr_assert(findings[1].condition == "on pipe at equal size");
  cr_assert(findings[2].condition == "with TX frees of 64");
}

Test(half_flush, controls_and_light_traffic_decide_nothing) {
  Figures figures = published();
  figures.traffic.push_back(traffic("saw", Shape::control, counts(2000, 96'000)));
  figures.traffic.push_back(traffic("idle", Shape::shaped, counts(999, 96'000)));
  figures.traffic.back().equal_capacity.old_rule.trips = 999;
  figures.curves.push_back(curve(32, 32, 2000));
  cr_assert(overall(judge(figures)) == Outcome::holds);
}

Test(half_flush, nothing_holds_without_enough_trips) {
  Figures figures = published();
  figures.enough_trips = 5000;
  for (const Finding& finding : judge(figures))
    cr_assert(finding.outcome == Outcome::inconclusive &&
              finding.measured == "too few trips to tell");
}

Test(half_flush, the_conclusion_says_when_adaptive_loses) {
  cr_assert(has(conclude(published()), "adaptive makes 1.5 times the trips of the better rule"));
}

// A refill brings 256 + 32 objects under the old rule, and half the size under the new.
Test(half_flush, allocating_alone_misses_as_the_rules_say) {
  const Traffic one_way = measure_pattern("", Pattern(360, true));
  cr_assert_eq(one_way.equal_capacity.old_rule.trips, 360 * 32 / 288);
  cr_assert_eq(one_way.equal_capacity.half_rule.trips, 360 * 32 / 192);
  cr_assert_eq(one_way.equal_size.half_rule.trips, 360 * 32 / 128);
  cr_assert_eq(gain(one_way.equal_capacity), 1.0);
  cr_assert_eq(loss(one_way.equal_capacity), 1.5);
}

Test(half_flush, patterns_have_their_shapes) {
  cr_assert(sawtooth(64, 5) == Pattern({true, true, false, false, true}));
  const Pattern walk = random_walk(10'000);
  cr_assert_lt(std::abs(std::ranges::count(walk, true) - 5000), 200);  // 4 standard deviations
}

// In bulks, the levels are 0 to 12 and a miss is a step to -1 or 13. From level k a fair walk
// takes (k + 1)(13 - k) steps to get there. The half rule restarts at 5 or 7: 48 steps.
Test(half_flush, a_random_walk_misses_as_the_gamblers_ruin_says) {
  const Counts half = measure_pattern("", random_walk(100'000)).equal_capacity.half_rule;
  cr_assert_float_eq(half.calls_per_trip().value_or(0), 48, 4);
}

Test(half_flush, the_quick_study_is_whole) {
  const StudyResult result = study_half_flush({.quick = true});
  cr_assert_eq(result.findings.size(), 3);
  for (const Finding& finding : result.findings) cr_assert_not(has(finding.measured, "too few"));
  // A pipeline's workers only free, and its first CPU only allocates: every object crosses.
  const Row& pipeline = result.tables[0].rows[1];
  cr_assert(written(figure_at(pipeline, "traffic").value) == "pipeline");
  for (const std::string policy : {"dpdk_22_11", "dpdk_26_07", "adaptive"})
    cr_assert_float_eq(number_at(pipeline, policy + "_objects_per_object_moved"), 1, 0.01);
}

}  // namespace
}  // namespace zonesim::half_flush

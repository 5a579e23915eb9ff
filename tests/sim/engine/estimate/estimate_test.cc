// Costs, and the arithmetic and the report of an estimate.
#include "sim/report/estimate.h"

#include <criterion/criterion.h>

#include <cmath>

#include "sim/base/error.h"
#include "sim/base/host.h"
#include "sim/engine/estimate/measure.h"

using namespace zonesim;
using Origin = UnitCost::Origin;

namespace {

constexpr const char* kAll =
    "call=2ns,object=0.5ns,trip=80ns,moved=0.25ns,l2=1ns,llc=4ns,cold=16ns,remote=32ns";

// After the fill, each of 100 packets has 0.5 calls, 2 objects, 0.25 trips and 1 object moved.
// Each of the first 50 has 4 lines in the L2, 1 in the last level, 0.5 cold and 2 on another CPU.
CountedRun counted(uint32_t cpus) {
  Counts counts{.allocs = 164, .frees = 100, .trips = 27, .objects_moved = 164, .calls = 52};
  counts.fill_allocs = counts.fill_objects_moved = 64;
  counts.fill_trips = counts.fill_calls = 2;
  counts.touched_lines = 375;
  counts.llc_lines = 50;
  counts.cold_lines = 25;
  counts.remote_lines = 100;
  counts.modelled_events = 50;
  RouterStats router;
  router.offered_packets = 100;
  CountedRun run;
  run.input.kind = InputKind::capture;
  run.scenario.router.cpus = cpus;
  run.results.push_back({parse_policy("uma", 512), {{"mbuf", 256, 0, counts}}, router});
  return run;
}

}  // namespace

Test(costs, are_read_with_their_units) {
  const UnitCosts costs = parse_costs("trip=80ns, remote = 0.5 us,l2=0", parse_costs("call=1.5ns"));
  cr_assert(costs[CostKind::trip].ns == 80 && costs[CostKind::remote].ns == 500);
  cr_assert(costs[CostKind::call].ns == 1.5 && costs[CostKind::l2].origin == Origin::given);
  cr_assert(!costs[CostKind::cold].is_known());
  for (const char* text : {"", "trip", "trip=", "trip=80", "trip=-1ns", "trip=nanns", "trip=infns",
                           "trip=1e99ns", "trips=1ns", "trip=1,5ns", "trip=1ns,"}) {
    cr_assert_throw(parse_costs(text), OptionError, "%s", text);
  }
}

Test(estimate, multiplies_counts_after_the_fill_by_costs) {
  const CountedRun run = counted(16);
  const TimeEstimate estimate =
      estimate_time(run.results[0], parse_costs(kAll)).value_or(TimeEstimate());
  const double expected[] = {1, 0.75, 20, 0.25, 4, 4, 8, 64};
  for (size_t i = 0; i < kCostNames.size(); ++i) cr_assert(estimate.terms.all[i].ns == expected[i]);
  cr_assert(estimate.ns() == 102);
}

Test(estimate, needs_every_cost_and_the_cache_model) {
  CountedRun run = counted(16);
  cr_assert(!estimate_time(run.results[0], parse_costs("trip=80ns")));
  run.results[0].zones[0].counts = {.calls = 1};
  cr_assert(to_json(estimate_report(run, parse_costs(kAll))).is_null());
}

Test(estimate, shows_its_error_only_beside_a_measurement) {
  CountedRun timed = counted(2);
  timed.results[0].zones[0].counts.remote_lines = 0;  // 2 lines at 1 ns in place of 32
  EstimateReport report = estimate_report(counted(16), parse_costs(kAll), &timed);
  Document without;
  add_estimate(without, report);
  cr_assert(std::get<Heading>(without.front()).text.ends_with("ns per packet on 16 CPUs"));
  cr_assert(std::get<Paragraph>(without.back()).text.find("trip=80.00ns") != std::string::npos);

  report.rows[0].measured_ns = 80;
  Document with;
  add_estimate(with, report);
  cr_assert(std::get<TextTable>(with.back()).rows.at(0) ==
            std::vector<std::string>({"uma", "40.0", "80.0", "-50%"}));
  const Json json = to_json(report);
  cr_assert(json["rows"][0]["estimated_ns"] == 102 && json["rows"][0]["error"] == -0.5);
  cr_assert(json["costs"]["trip"]["origin"] == "given" && json["timed_cpus"] == 2);
}

Test(measure_costs, fills_in_only_what_was_not_given) {
  const UnitCosts costs = measure_costs(parse_costs("trip=12345ns"));
  cr_assert(costs[CostKind::trip].ns == 12345 && costs[CostKind::trip].origin == Origin::given);
  for (const UnitCost& cost : costs.all) cr_assert(cost.is_known() && std::isfinite(cost.ns));
  cr_assert(costs[CostKind::cold].ns > 0 && costs[CostKind::cold].origin == Origin::measured);
}

Test(measure_costs, one_core_prices_an_other_cpu_line_as_a_cold_one) {
  cr_assert(pin_to(available_cores().at(0)));
  const UnitCost remote = measure_costs(parse_costs("cold=17ns"))[CostKind::remote];
  cr_assert(remote.ns == 17 && remote.origin == Origin::assumed);
}

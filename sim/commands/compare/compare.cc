// Runs both engines on a scenario and judges the outcome.
#include "sim/commands/compare/compare.h"

#include <algorithm>

#include "sim/commands/compare/releases.h"
#include "sim/commands/compare/suggest.h"
#include "sim/commands/compare/verdict.h"
#include "sim/engine/counted/counted.h"
#include "sim/engine/counted/lightness.h"
#include "sim/engine/estimate/measure.h"
#include "sim/engine/timed/pinned.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

Timing time_policies(const Input& input, const CountedRun& run, const TimingOptions& options) {
  const auto policy_of = [&](size_t policy, const std::string& name) {
    const std::vector<ZoneResult>& zones = run.results[policy].zones;
    const auto zone = std::ranges::find(zones, name, &ZoneResult::name);
    return zone != zones.end() ? zone->policy : zones.front().policy;
  };
  const std::unique_ptr<Pass> pass = input.open(run.scenario.reading);
  Timing timing = time_calls(*pass, run.scenario, policy_of, options);
  if (!run.scenario.limits.empty()) timing.notes.emplace_back("The timed zones have no limit.");
  return timing;
}

// The timed window is counted too, on the router that ran it, to show how far off an estimate is.
EstimateReport estimate(const Input& input, const Comparison& comparison, const UnitCosts& given) {
  const CountedRun& run = comparison.run;
  const UnitCosts costs = measure_costs(given);
  const std::optional<Timing>& timing = comparison.timing;
  const bool was_folded =
      timing && !timing->per_packet && timing->input_cpus != timing->modelled_cpus;
  if (!timing || was_folded) return estimate_report(run, costs);

  Scenario small = run.scenario;
  small.limits.clear();
  small.keeps_timeline = false;
  small.router = router_to_time(small.router);
  const bool is_window = timing->per_packet && small.router.warm_up_ns == 0;
  const CountedRun timed =
      run_counted(input, small, is_window ? timing->window_packets : kWholeInput);
  EstimateReport report = estimate_report(run, costs, &timed);
  for (size_t row = 0; row < report.rows.size(); ++row)
    report.rows[row].measured_ns = timing->policies[row].cpu_ns;
  return report;
}

}  // namespace

Comparison compare(const Input& input, const Scenario& scenario, const CompareOptions& options) {
  Comparison comparison;
  CountedRun& run = comparison.run = run_counted(input, scenario);
  if (run.input.delivered == 0 || run.warm_up_outlasted_input) return comparison;
  if (!run.has_allocations()) {
    comparison.verdict = kNoAllocationsVerdict;
    return comparison;
  }
  comparison.releases = compare_releases(input, scenario);
  if (is_too_light(run.results)) comparison.suggestion = suggest_options(input, run);

  if (scenario.router.domains > 1) {
    if (options.timing || options.costs) {
      run.warnings.emplace_back(
          "nothing was timed or estimated: both are for one domain, so leave out --domains to get "
          "them");
    }
    comparison.verdict = verdict(run, std::nullopt);
    return comparison;
  }
  if (options.timing) {
    Timing measured = time_policies(input, run, options.timing());
    if (measured.skipped.empty()) {
      comparison.timing = std::move(measured);
    } else {
      run.warnings.push_back("nothing was timed: " + measured.skipped);
    }
  }
  const bool has_untimed_cpus =
      comparison.timing && comparison.timing->input_cpus > comparison.timing->modelled_cpus;
  try {
    if (options.costs || has_untimed_cpus)
      comparison.estimate = estimate(input, comparison, options.costs.value_or(UnitCosts()));
  } catch (const CannotMeasure& reason) {
    run.warnings.push_back(std::string("there is no estimate: ") + reason.what());
  }
  comparison.verdict = verdict(run, comparison.timing);
  return comparison;
}

}  // namespace zonesim

// Runs both engines on a scenario and judges the outcome.
#include "sim/commands/compare/compare.h"

#include <utility>

#include "sim/commands/compare/suggest.h"
#include "sim/commands/compare/verdict.h"
#include "sim/engine/counted/counted.h"
#include "sim/engine/counted/lightness.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

Timing time_policies(const Input& input, const CountedRun& run, TimingOptions options) {
  std::vector<PolicySpec> policies;
  policies.reserve(run.results.size());
  for (const PolicyResult& result : run.results) policies.push_back(result.policy);
  options.zone_capacity = run.scenario.capacity;
  options.trace_warm_up_ns = run.scenario.router.warm_up_ns;

  const std::unique_ptr<Pass> pass = input.open(run.scenario.reading);
  Timing timing = pass->packets() != nullptr
                      ? time_packets(*pass->packets(), run.scenario.router, policies, options)
                      : time_trace(*pass->calls(), policies, options);
  if (!run.scenario.limits.empty()) timing.notes.emplace_back("The timed zones have no limit.");
  return timing;
}

}  // namespace

Comparison compare(const Input& input, const Scenario& scenario,
                   std::optional<TimingOptions> timing) {
  Comparison comparison;
  comparison.run = run_counted(input, scenario);
  CountedRun& run = comparison.run;
  if (run.input.delivered == 0 || run.warm_up_outlasted_input) return comparison;

  if (!run.has_allocations()) {
    comparison.verdict = kNoAllocationsVerdict;
    return comparison;
  }

  if (timing) {
    Timing measured = time_policies(input, run, *timing);
    if (measured.skipped.empty()) {
      comparison.timing = std::move(measured);
    } else {
      run.warnings.push_back("nothing was timed: " + measured.skipped);
    }
  }
  comparison.verdict = verdict(run.results, comparison.timing);
  comparison.too_light = is_too_light(run.results);
  if (comparison.too_light) comparison.suggested_options = suggest_options(input, run);
  return comparison;
}

}  // namespace zonesim

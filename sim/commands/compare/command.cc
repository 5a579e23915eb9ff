// `zonesim compare`.
#include <algorithm>
#include <chrono>

#include "sim/base/error.h"
#include "sim/commands/commands.h"
#include "sim/commands/compare/compare.h"
#include "sim/commands/compare/curves.h"
#include "sim/commands/compare/report.h"
#include "sim/commands/sampling_options.h"
#include "sim/scenario/policy_list.h"

namespace zonesim {
namespace {

constexpr CommandOption kOptions[] = {
    kPrecisionOption,
    kMaxTimeOption,
    {"cost", "KIND=TIME,...", "Costs for the estimate, such as trip=80ns; the rest are measured"}};

// With no --max-time, sampling gets what the counting has left of about 17 seconds.
std::chrono::nanoseconds usual_max_time(std::chrono::nanoseconds spent) {
  using namespace std::chrono_literals;
  return std::clamp<std::chrono::nanoseconds>(17s - spent, 4s, 14s);
}

Reply run_compare(const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  Scenario scenario =
      checked_scenario(request, default_policies(*request.scenario.router.platform));
  scenario.keeps_timeline = request.wants_charts;
  scenario.models_lines = true;
  const ProgressBar bar;
  CompareOptions options;
  options.timing = [&] {
    return TimingOptions{
        sampling_plan(request, usual_max_time(std::chrono::steady_clock::now() - start), bar)};
  };
  options.timing();  // bad usage is reported before the long work
  if (request.counts_only) options.timing = nullptr;
  if (request.options.contains("cost")) {
    for (const std::string& text : request.options.at("cost"))
      options.costs = parse_costs(text, options.costs.value_or(UnitCosts()));
  }
  const Input input(scenario.input, Passes::several);
  bar.show(0, "counting");
  Comparison comparison = compare(input, scenario, options);
  if (request.wants_charts && comparison.verdict) {
    try {
      comparison.curves = capacity_curves(input, comparison.run);
    } catch (const InputError& error) {  // such as --max-memory, which the main run kept to
      comparison.run.warnings.push_back(std::string("no chart of capacities: ") + error.what());
    }
  }
  const Json json = compare_json(comparison);
  return {compare_document(comparison), json, compare_rows(json), comparison.run.warnings,
          comparison.run.doubts};
}

}  // namespace

const Command kCompareCommand = {.name = "compare",
                                 .help = "Which cache policy is best for this traffic?",
                                 .run = run_compare,
                                 .without_input = WithoutInput::uses_workload,
                                 .times = true,
                                 .options = kOptions};

}  // namespace zonesim

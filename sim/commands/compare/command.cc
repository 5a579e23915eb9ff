// `zonesim compare`.
#include "sim/base/error.h"
#include "sim/commands/commands.h"
#include "sim/commands/compare/compare.h"
#include "sim/commands/compare/curves.h"
#include "sim/commands/compare/report.h"
#include "sim/scenario/policy_list.h"

namespace zonesim {
namespace {

Reply run_compare(const Request& request) {
  Scenario scenario = checked_scenario(request, default_policies());
  scenario.keeps_timeline = request.wants_charts;
  const auto timing = request.counts_only ? std::nullopt : std::optional(TimingOptions());
  const Input input(scenario.input, Passes::several);
  Comparison comparison = compare(input, scenario, timing);
  if (request.wants_charts && comparison.verdict) {
    try {
      comparison.curves = capacity_curves(input, comparison.run);
    } catch (const InputError& error) {  // such as --max-memory, which the result itself met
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
                                 .times = true};

}  // namespace zonesim

// `zonesim replay`.
#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/outputs.h"
#include "sim/commands/commands.h"
#include "sim/commands/replay/document.h"
#include "sim/engine/counted/counted.h"
#include "sim/engine/counted/saved_calls.h"
#include "sim/input/save/trace_kinds.h"
#include "sim/report/json.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

constexpr CommandOption kOptions[] = {
    {"cache-model", nullptr, "Count cold and other-CPU cache lines too, which takes longer"},
    {"save-trace", "FILE", "Also write the router model's calls: as CSV to *.csv, else compactly",
     true}};

CountedRun run_and_save(const Request& request, const Scenario& scenario) {
  const std::string& path = request.options.at("save-trace").back();
  const TraceFormat format = format_for("save-trace", path);
  OutputFile& file = request.outputs->open("save-trace", path, kind_of_trace(format));
  const Input input(scenario.input, Passes::several);
  const std::unique_ptr<Pass> pass = input.open(scenario.reading);
  if (pass->packets() == nullptr)
    throw OptionError("save-trace", "the input is a trace already; zonesim convert rewrites one");

  CountedRun run = run_counted(input, scenario);
  save_router_calls(*pass->packets(), scenario, format, file);
  const auto has_failures = [](const PolicyResult& result) { return result.total().failures != 0; };
  if (std::ranges::any_of(run.results, has_failures)) {
    run.warnings.push_back(path + ": allocations failed, so these calls are those under " +
                           scenario.policies.front() +
                           " and this limit alone; a replay leaves the failed ones out");
  }
  return run;
}

Reply run_replay(const Request& request) {
  Scenario scenario = checked_scenario(request, {kDefaultPolicy});
  scenario.keeps_timeline = request.wants_charts;
  scenario.models_lines = request.options.contains("cache-model");
  const Passes passes = looks_ahead(scenario) ? Passes::several : Passes::one;
  const CountedRun run = request.options.contains("save-trace")
                             ? run_and_save(request, scenario)
                             : run_counted(Input(scenario.input, passes), scenario);
  const Json json = to_json(run);
  return {replay_document(run), json, zone_rows(json), run.warnings, run.doubts};
}

}  // namespace

const Command kReplayCommand = {.name = "replay",
                                .help = "What happened under one policy?",
                                .run = run_replay,
                                .options = kOptions};

}  // namespace zonesim

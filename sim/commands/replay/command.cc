// `zonesim replay`.
#include "sim/commands/commands.h"
#include "sim/commands/replay/document.h"
#include "sim/engine/counted/counted.h"
#include "sim/report/json.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

constexpr CommandOption kOptions[] = {
    {"cache-model", nullptr, "Count cold and other-CPU cache lines too, which takes longer"}};

Reply run_replay(const Request& request) {
  Scenario scenario = checked_scenario(request, {kDefaultPolicy});
  scenario.keeps_timeline = request.wants_charts;
  scenario.models_lines = request.options.contains("cache-model");
  const Passes passes = any_policy_picks_size(scenario) ? Passes::several : Passes::one;
  const CountedRun run = run_counted(Input(scenario.input, passes), scenario);
  const Json json = to_json(run);
  return {replay_document(run), json, zone_rows(json), run.warnings, run.doubts};
}

}  // namespace

const Command kReplayCommand = {.name = "replay",
                                .help = "What happened under one policy?",
                                .run = run_replay,
                                .options = kOptions};

}  // namespace zonesim

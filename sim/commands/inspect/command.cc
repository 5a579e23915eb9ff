// `zonesim inspect`.
#include "sim/commands/commands.h"
#include "sim/commands/inspect/profiler.h"
#include "sim/commands/inspect/report.h"
#include "sim/input/input.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

constexpr CommandOption kOptions[] = {
    {"cpus", "N", "Show each steering's shares of this many CPUs [4]"}};

Reply run_inspect(const Request& request) {
  Scenario scenario = request.scenario;
  if (const auto cpus = request.options.find("cpus"); cpus != request.options.end()) {
    for (const std::string& text : cpus->second) set_option(scenario, "cpus", text);
  }
  const InputOptions& reading = scenario.reading;
  validate(reading);
  validate(scenario.router);
  const std::unique_ptr<Pass> pass = Input(scenario.input, Passes::one).open(reading);
  TrafficProfile profile;
  PacketStream* const packets = pass->packets();
  if (packets != nullptr) profile = profile_traffic(*packets, scenario.router);
  const InputSummary input = packets != nullptr ? pass->summary() : drain(*pass);
  profile.scaled = reading.speed != 1 || reading.loop > 1 ||
                   (input.kind == InputKind::capture && reading.subscribers > 1);
  const Json json = inspect_json(input, profile);
  return {inspect_document(input, profile, request.wants_charts), json, inspect_rows(json),
          input.warnings, input.doubts};
}

}  // namespace

const Command kInspectCommand = {.name = "inspect",
                                 .help = "How was this file understood?",
                                 .run = run_inspect,
                                 .simulates = false,
                                 .options = kOptions};

}  // namespace zonesim

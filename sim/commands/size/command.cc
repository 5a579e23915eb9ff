// `zonesim size`.
#include "sim/commands/commands.h"
#include "sim/commands/size/report.h"
#include "sim/commands/size/sizing.h"

namespace zonesim {
namespace {

Reply run_size(const Request& request) {
  Scenario scenario = checked_scenario(request, {kDefaultPolicy});
  scenario.keeps_timeline = request.wants_charts;
  const Sizing sizing = size_zones(Input(scenario.input, Passes::several), scenario);
  return {size_document(sizing), size_json(sizing), size_rows(sizing), sizing.run.warnings};
}

}  // namespace

const Command kSizeCommand = {
    .name = "size", .help = "How many buffers do I need, and where do they sit?", .run = run_size};

}  // namespace zonesim

// What every JSON result starts with: the format, the input and the assumptions.
#include "sim/report/json.h"

#include <algorithm>
#include <type_traits>
#include <variant>

#include "sim/report/trace.h"
#include "sim/scenario/options.h"

namespace zonesim {

Json envelope(const std::vector<std::string>& warnings) {
  constexpr int kFormat = 1;
  return {{"format", kFormat}, {"warnings", warnings}};
}

Json to_json(const InputSummary& input) {
  constexpr const char* kKinds[] = {"capture", "workload", "trace"};
  const TrafficSummary& traffic = input.traffic;
  Json json = {{"name", input.name},
               {"kind", kKinds[static_cast<size_t>(input.kind)]},
               {"file_format", input.format},
               {"duration_ns", input.duration_ns},
               {"timestamps",
                {{"clamped", input.time.clamped},
                 {"rebased", input.time.rebased},
                 {"spaced", input.time.spaced},
                 {"shortened", input.time.shortened},
                 {"jumps", input.time.jumps},
                 {"merged", input.time.merged},
                 {"strays", input.time.strays}}},
               {"packets", traffic.packets},
               {"wire_bytes", traffic.wire_bytes},
               {"pppoe_discovery", traffic.pppoe_discovery},
               {"pppoe_session", traffic.pppoe_session}};
  if (input.kind != InputKind::trace) {
    json.update({{"plain_ip", traffic.plain_ip},
                 {"other", traffic.other},
                 {"undecoded", traffic.undecoded},
                 {"files", input.files},
                 {"filtered", traffic.filtered},
                 {"duplicates", traffic.duplicates},
                 {"down", traffic.down},
                 {"up", traffic.up},
                 {"direction", traffic.direction},
                 {"subscribers", traffic.subscribers},
                 {"link_types", traffic.link_types},
                 {"opened", Json::array()},
                 {"vpn_frames", traffic.vpn_frames},
                 {"joined_fragments", traffic.joined_fragments},
                 {"offloaded", traffic.offloaded},
                 {"added_segments", traffic.added_segments},
                 {"lost", traffic.lost}});
    for (const auto& [kind, frames] : traffic.opened) {
      json["opened"].push_back({{"kind", kind}, {"frames", frames}});
    }
    return json;
  }
  json.update(to_json(input.trace));
  return json;
}

Json assumptions(const CountedRun& run) {
  Json json = {{"input", run.scenario.input}};
  for (const ScenarioOption& option : scenario_options()) {
    if (!option.applies_to(run.input.kind)) continue;
    std::string key = option.name;
    std::replace(key.begin(), key.end(), '-', '_');
    json[key] = std::visit(
        []<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            return Json();
          } else {
            return Json(value);
          }
        },
        option.get(run.scenario));
  }
  return json;
}

}  // namespace zonesim

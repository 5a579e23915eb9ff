#include "sim/report/trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/input/trace/omissions.h"

namespace zonesim {
namespace {

bool is_recorded(const TraceZone& zone) { return zone.origin != ZoneOrigin::unknown; }

const char* name_of(ZoneOrigin origin) {
  constexpr const char* kNames[] = {"unknown", "uzone", "dpdk", "router model"};
  return kNames[static_cast<size_t>(origin)];
}

}  // namespace

void add_calls(Facts& facts, const TraceSummary& trace) {
  const auto add = [&](const char* label, const std::string& text) {
    facts.facts.push_back({label, text});
  };
  add("Calls", with_commas(trace.calls));
  add("Objects",
      fmt::format("{} allocated, {} freed", with_commas(trace.allocs), with_commas(trace.frees)));
  add("CPUs", with_commas(trace.cpus));
  if (trace.failed_calls > 0) {
    add("Failed", fmt::format("{}, for {}", plural(trace.failed_calls, "call"),
                              plural(trace.failures, "object")));
  }
  if (trace.uncached_calls > 0) add("Uncached", plural(trace.uncached_calls, "call"));
  for (size_t cause = 0; cause < kLossCauses; ++cause) {
    if (trace.lost[cause] == 0) continue;
    add("Lost", fmt::format("{}, because {}", plural(trace.lost[cause], "call"),
                            kLossWords[cause].because));
  }
  if (trace.is_cut_short) add("Cut short", "the last calls are missing");
}

void add_zones(Document& document, const TraceSummary& trace) {
  if (trace.zones.empty()) return;
  const bool has_details = std::ranges::any_of(trace.zones, is_recorded);
  Table table{{{"zone", true}, {"item size"}}};
  if (has_details) {
    table.columns.insert(table.columns.end(),
                         {{"limit"}, {"cache size"}, {"from", true}, {"recorded", true}});
  }
  for (const TraceZone& zone : trace.zones) {
    std::vector<std::string>& row = table.rows.emplace_back();
    row = {zone.name, with_commas(zone.item_size)};
    if (!has_details) continue;
    row.insert(row.end(),
               {zone.limit != 0 ? with_commas(zone.limit) : "-", with_commas(zone.cache_size),
                name_of(zone.origin), zone.joined_late ? "joined late" : "from its start"});
  }
  document.insert(document.end(), {Heading{"Zones"}, table});
}

Json to_json(const TraceSummary& trace) {
  Json json = {{"calls", trace.calls},
               {"allocs", trace.allocs},
               {"frees", trace.frees},
               {"cpus", trace.cpus},
               {"zones", Json::array()},
               {"failed_calls", trace.failed_calls},
               {"failed_objects", trace.failures},
               {"uncached_calls", trace.uncached_calls},
               {"cut_short", trace.is_cut_short}};
  for (size_t cause = 0; cause < kLossCauses; ++cause)
    json["lost_calls"][std::string(kLossWords[cause].key)] = trace.lost[cause];
  for (const TraceZone& zone : trace.zones) {
    Json row = {{"name", zone.name}, {"item_size", zone.item_size}};
    if (is_recorded(zone)) {
      row.update({{"origin", name_of(zone.origin)},
                  {"limit", zone.limit != 0 ? Json(zone.limit) : Json()},
                  {"cache_size", zone.cache_size},
                  {"joined_late", zone.joined_late}});
    }
    json["zones"].push_back(row);
  }
  return json;
}

}  // namespace zonesim

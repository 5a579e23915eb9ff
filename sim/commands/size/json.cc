// The keys that `size` adds to a counted run's, in JSON and as CSV columns.
#include <algorithm>

#include "sim/commands/size/report.h"
#include "sim/report/json.h"
#include "sim/router/drivers.h"

namespace zonesim {
namespace {

Json limits(const ZoneSize& size, uint32_t item_size) {
  Json json;
  const auto add = [&](const std::string& key, std::optional<uint64_t> items) {
    json[key] = nullable(items);
    json[key + "_bytes"] = items ? Json(*items * item_size) : Json();
  };
  add("min_limit", size.min_limit);
  add("min_limit_with_recovery", size.with_recovery);
  add("min_limit_without_recovery", size.without_recovery);
  add("worst_case", size.worst_case.items());
  add("recommended_limit", size.recommended.limit());
  return json;
}

}  // namespace

Json size_json(const Sizing& sizing) {
  Json json = to_json(sizing.run);
  for (size_t i = 0; i < sizing.sizes.size(); ++i) {
    for (size_t j = 0; j < sizing.sizes[i].size(); ++j) {
      const ZoneSize& size = sizing.sizes[i][j];
      Json& zone = json["results"][i]["zones"][j];
      zone.update(limits(size, sizing.run.results[i].zones[j].item_size));
      Json& terms = zone["worst_case_terms"] = Json::array();
      for (const WorstCase::Term& term : size.worst_case.terms)
        terms.push_back({{"place", term.place}, {"formula", term.formula}, {"items", term.items}});
      Json& steps = zone["recommended_steps"] = Json::array();
      for (const auto& [key, reason, adds, total] : size.recommended.steps)
        steps.push_back({{"step", key}, {"reason", reason}, {"adds", adds}, {"total", total}});
    }
  }
  const Target& target = sizing.targets.front();
  const auto pools = std::ranges::find(sizing.targets, &kDpdk, &Target::stack);
  const bool has_packets = sizing.has_input() && sizing.run.results.front().router;
  json["verdict"] = nullable(size_verdict(sizing));
  json["recommendation"] = {
      {"result", target.result},
      {"cache_size", (pools != sizing.targets.end() ? *pools : target).policy.size},
      {"driver", sizing.driver != kNoDriver ? Json(sizing.driver) : Json()},
      {"seeds", has_packets ? Json(sizing.margins.seeds) : Json()},
      {"headroom", sizing.has_input() ? Json(sizing.margins.headroom) : Json()}};
  Json& settings = json["settings"] = Json::array();
  for (const PlatformSetting& setting : sizing.settings) {
    settings.push_back({{"platform", setting.platform},
                        {"policy", setting.policy},
                        {"where", setting.where},
                        {"lines", setting.lines},
                        {"note", setting.note}});
  }
  return json;
}

Rows size_rows(const Json& json) {
  // The limits are the last columns.
  const Json keys = limits({}, 0);
  Rows rows = zone_rows(json);
  for (Json& row : rows.objects) {
    for (const auto& item : keys.items()) {
      const Json value = row[item.key()];
      row.erase(item.key());
      row[item.key()] = value;
    }
  }
  rows.blank.update(keys);
  return rows;
}

}  // namespace zonesim

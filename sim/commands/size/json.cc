// The keys that `size` adds to a counted run's, in JSON and as CSV columns.
#include "sim/report/json.h"
#include "sim/commands/size/report.h"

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
    }
  }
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

Rows size_rows(const Sizing& sizing) {
  Rows rows = zone_rows(to_json(sizing.run), [&](size_t policy, size_t zone) {
    return limits(sizing.sizes[policy][zone], sizing.run.results[policy].zones[zone].item_size);
  });
  rows.blank.update(limits({}, 0));
  return rows;
}

}  // namespace zonesim

// docs/reference/diagnose.md defines the keys.
#include "sim/report/json.h"

#include <algorithm>

#include "sim/commands/diagnose/report.h"

namespace zonesim::counters {
namespace {

Json to_json(Trend trend) {
  constexpr const char* kNames[] = {"", "neither", "unclear", "load", "leak"};
  return trend == Trend::unknown ? Json() : Json(kNames[static_cast<size_t>(trend)]);
}

Json to_json(const Finding& zone, const std::vector<Advice>& advice) {
  constexpr const char* kStates[] = {"fine",      "harmless",  "secondary", "near_limit",
                                     "no_memory", "was_short", "exhausted"};
  const Counters& now = zone.now;
  const auto of_rings = [&](uint64_t Rings::* field) {
    return zone.rings ? Json(*zone.rings.*field) : Json();
  };
  const auto own = std::ranges::find(advice, now.name, &Advice::zone);
  return {{"name", now.name},
          {"source", name_of(now.source)},
          {"short", is_short(zone.state)},
          {"state", kStates[static_cast<size_t>(zone.state)]},
          {"item_size", nullable(now.item_size)},
          {"limit", nullable(now.limit)},
          {"used", now.used},
          {"live", now.live},
          {"stranded", nullable(now.stranded)},
          {"free", now.free()},
          {"in_cached_packets", now.in_cached_packets},
          {"requests", nullable(now.requests)},
          {"failures", nullable(now.failures)},
          {"sleeps", nullable(now.sleeps)},
          {"peak", nullable(now.peak)},
          {"cache_size", nullable(now.cache_size)},
          {"rx_rings", of_rings(&Rings::rx)},
          {"tx_rings", of_rings(&Rings::tx)},
          {"caches_can_hold", of_rings(&Rings::caches)},
          {"unexplained", of_rings(&Rings::unexplained)},
          {"live_before", zone.before ? Json(zone.before->live) : Json()},
          {"failures_before", zone.before ? nullable(zone.before->failures) : Json()},
          {"trend", to_json(zone.trend)},
          {"recommended_limit", own != advice.end() ? nullable(own->limit) : Json()}};
}

}  // namespace

Json diagnosis_json(const Diagnosis& diagnosis) {
  Json short_zones = Json::array();
  const std::vector<const Finding*> troubled = diagnosis.troubled();
  for (const Finding* zone : troubled) {
    if (is_short(zone->state)) short_zones.push_back(zone->now.name);
  }
  const Trend trend = troubled.empty()
                          ? std::ranges::max(diagnosis.zones, {}, &Finding::trend).trend
                          : troubled[0]->trend;
  Json json = envelope(diagnosis.warnings);
  json["verdict"] = {
      {"text", verdict_text(diagnosis)}, {"short_zones", short_zones}, {"trend", to_json(trend)}};
  json["zones"] = Json::array();
  for (const Finding& zone : diagnosis.zones)
    json["zones"].push_back(to_json(zone, diagnosis.advice));
  json["advice"] = Json::array();
  for (const Advice& advice : diagnosis.advice) {
    Json settings = Json::array();
    for (const auto& [where, lines] : advice.settings)
      settings.push_back({{"where", where}, {"lines", lines}});
    json["advice"].push_back(
        {{"zone", advice.zone}, {"text", advice.text}, {"settings", settings}});
  }
  return json;
}

}  // namespace zonesim::counters

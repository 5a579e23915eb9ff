// The JSON keys of a counted run.
#include "sim/report/json.h"

namespace zonesim {

namespace {

Json to_json(const RouterStats& router) {
  Json cpus = Json::array();
  for (uint32_t cpu = 0; cpu < router.cpus.size(); ++cpu) {
    cpus.push_back({{"packets", router.cpus[cpu].packets},
                    {"polls", router.cpus[cpu].polls},
                    {"load", nullable(router.load(cpu))}});
  }
  const uint64_t need = router.cannot_start_rings_need;
  return {{"offered_packets", router.offered_packets},
          {"offered_bytes", router.offered_bytes},
          {"offered_pps", nullable(router.offered_pps())},
          {"offered_bps", nullable(router.offered_bps())},
          {"carried_in", router.carried_in},
          {"forwarded", router.forwarded},
          {"consumed", router.consumed},
          {"drops",
           {{"ring", router.ring_drops},
            {"queue", router.queue_drops},
            {"allocation", router.allocation_drops}}},
          {"ring_drops",
           {{"rx", router.rx_ring_drops},
            {"tx", router.tx_ring_drops},
            {"pipeline", router.pipeline_ring_drops}}},
          {"sessions_created", router.sessions_created},
          {"sessions_ended", router.sessions_ended},
          {"cannot_start_rings_need", need != 0 ? Json(need) : Json()},
          {"cpus", cpus}};
}

Json to_json(const Occupancy& at) {
  return {{"time_ns", at.time_ns}, {"event", at.event},       {"rx_rings", at.rx_rings},
          {"queues", at.queues},   {"tx_rings", at.tx_rings}, {"in_flight", at.in_flight},
          {"live", at.live()},     {"cached", at.cached},     {"total", at.total()}};
}

Json first_failure(const PolicyResult& result) {
  constexpr const char* kCauses[] = {"stranded", "exhaustion", "leak"};
  const ZoneResult* const zone = result.first_to_fail();
  if (zone == nullptr || !zone->first_failure) return {};
  const Failure& failure = *zone->first_failure;
  Json cpus = Json::array();
  for (const auto& [cpu, items] : failure.stranded)
    cpus.push_back({{"cpu", cpu}, {"items", items}});
  Json json = {{"zone", zone->name},
               {"limit", zone->limit},
               {"cpu", failure.cpu},
               {"wanted", failure.wanted},
               {"within_reach", failure.within_reach}};
  json.update(to_json(failure.items));
  json.update(
      {{"stranded", failure.total_stranded()},
       {"stranded_by_cpu", cpus},
       {"in_global_slot", failure.in_global_slot},
       {"in_cross_bucket", failure.in_cross_bucket},
       {"in_other_domains", failure.in_other_domains},
       {"in_warm_up", failure.in_warm_up},
       {"recovery_would_save", failure.cause == Failure::Cause::stranded},
       {"cause", kCauses[static_cast<size_t>(failure.cause)]},
       {"exhausted_zone", failure.exhausted_zone.empty() ? Json() : Json(failure.exhausted_zone)},
       {"most_live", failure.most_live}});
  return json;
}

Json reuse_distances(const Counts& counts) {
  std::vector<uint64_t> classes(counts.reuses.begin(), counts.reuses.end());
  while (classes.size() > 1 && classes.back() == 0) classes.pop_back();
  return {{"p50", nullable(counts.reuse_distance(50))},
          {"p90", nullable(counts.reuse_distance(90))},
          {"p99", nullable(counts.reuse_distance(99))},
          {"histogram", classes}};
}

Json to_json(const PolicyResult& result) {
  const PolicySpec& policy = result.policy;
  Json zones = Json::array();
  for (const ZoneResult& zone : result.zones) {
    zones.push_back({{"name", zone.name},
                     {"item_size", zone.item_size},
                     {"limit", zone.limit != 0 ? Json(zone.limit) : Json()},
                     {"capacity", zone.policy.capacity}});
    zones.back().update(zonesim::to_json(zone.counts));
    if (zone.socket) zones.back()["socket"] = *zone.socket;
    zones.back()["peak"] = to_json(zone.peak);
    zones.back()["at_peak_live"] = to_json(zone.at_peak_live);
  }
  return {{"policy", policy.text},
          {"resolved_policy", resolved_text(policy)},
          {"zones", zones},
          {"total", zonesim::to_json(result.total())},
          {"cache_model_stopped", result.cache_model_stopped},
          {"first_failure", first_failure(result)},
          {"router", result.router ? to_json(*result.router) : Json()}};
}

}  // namespace

Json to_json(const Counts& counts) {
  Json json;
  for (const Counter& counter : kCounters) {
    if (counter.key == nullptr) continue;
    const auto value_of = [&](auto field) { return std::optional<uint64_t>(counts.*field); };
    json[counter.key] = nullable(std::visit(value_of, counter.field));
  }
  json["modelled_events"] = counts.touched_lines ? Json(counts.modelled_events) : Json();
  json.update({{"slot_hit_rate", nullable(counts.slot_hit_rate())},
               {"trips_per_1000", nullable(counts.trips_per_1000())},
               {"times_bound", nullable(counts.times_bound())},
               {"calls_per_trip", nullable(counts.calls_per_trip())},
               {"objects_per_object_moved", nullable(counts.objects_per_object_moved())},
               {"touched_lines_per_packet", nullable(counts.touched_lines_per_packet())},
               {"cold_lines_per_packet", nullable(counts.cold_lines_per_packet())},
               {"llc_lines_per_packet", nullable(counts.llc_lines_per_packet())},
               {"remote_lines_per_packet", nullable(counts.remote_lines_per_packet())},
               {"reuse_distance", reuse_distances(counts)}});
  return json;
}

Json to_json(const CountedRun& run) {
  Json json = envelope(run.warnings);
  json["notes"] = run.caveats;
  json["input"] = to_json(run.input);
  json["assumptions"] = assumptions(run);
  json["cache_model"] = nullptr;
  if (run.scenario.runs_cache_model()) {
    json["cache_model"] = {{"l2_bytes", run.scenario.l2_bytes()},
                           {"llc_bytes", run.scenario.llc_bytes()}};
  }
  json["results"] = Json::array();
  for (const PolicyResult& result : run.results) json["results"].push_back(to_json(result));
  return json;
}

Rows zone_rows(const Json& run, const std::function<Json(size_t policy, size_t zone)>& extra) {
  // An empty trace has no zones, but a reader still needs the titles.
  Rows rows{.objects = {},
            .blank = {{"policy", ""},
                      {"resolved_policy", ""},
                      {"zone", ""},
                      {"item_size", 0},
                      {"limit", 0},
                      {"capacity", 0}}};
  rows.blank.update(to_json(Counts()));
  for (size_t i = 0; i < run["results"].size(); ++i) {
    const Json& result = run["results"][i];
    for (size_t j = 0; j < result["zones"].size(); ++j) {
      Json row = {{"policy", result["policy"]},
                  {"resolved_policy", result["resolved_policy"]},
                  {"zone", result["zones"][j]["name"]}};
      row.update(result["zones"][j]);
      row.erase("name");
      if (!result["router"].is_null()) row["router"] = result["router"];
      if (extra) row.update(extra(i, j));
      rows.objects.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace zonesim

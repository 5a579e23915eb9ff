// The keys that `compare` adds to a counted run's.
#include <algorithm>

#include "sim/commands/compare/cost.h"
#include "sim/commands/compare/releases.h"
#include "sim/commands/compare/report.h"
#include "sim/commands/compare/suggest.h"
#include "sim/report/json.h"

namespace zonesim {
namespace {

Json row_json(const std::string& policy, const char* through, const TimedRow& row,
              const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  const PacketCost cost = cost_of(row.cpu_ns, timing, comparison.run);
  const auto ties = [&](const TimedRow& one) {
    return &one != &timing.policies[timing.fastest] &&
           one.to_fastest.outcome != Difference::slower &&
           one.to_fastest.outcome != Difference::faster;
  };
  const bool is_fastest = &row == &timing.policies[timing.fastest];
  return {
      {"policy", policy},
      {"through", through},
      {"median_ns", row.elapsed.median},
      {"low_ns", row.elapsed.low},
      {"high_ns", row.elapsed.high},
      {"fastest", is_fastest},
      {"ties_with_fastest", is_fastest ? std::ranges::any_of(timing.policies, ties) : ties(row)},
      {"ratio", row.ratio.value},
      {"ratio_low", row.ratio.low},
      {"ratio_high", row.ratio.high},
      {"outcome", name_of(row.ratio.outcome)},
      {"rounds", row.rounds},
      {"cpu_ns", cost.ns},
      {"cycles", cost.cycles},
      {"core_share", nullable(cost.core_share)},
      {"mpps_ceiling", cost.mpps()},
      {"deployable", row.why_not_deployable.empty()}};
}

Json timing_json(const Comparison& comparison) {
  using Seconds = std::chrono::duration<double>;
  const Timing& timing = *comparison.timing;
  Json rows = Json::array();
  for (size_t i = 0; i < timing.policies.size(); ++i) {
    const TimedRow& row = timing.policies[i];
    rows.push_back(row_json(comparison.run.results[i].policy.text,
                            row.why_not_deployable.empty() ? "Cache" : "model", row, comparison));
  }
  rows.push_back(row_json(kDefaultPolicy, "Zone", timing.zone, comparison));
  return {{"per", timing.per_packet ? "packet" : "call"},
          {"rseq", timing.zone_uses_rseq},
          {"confidence", kPairedConfidence},
          {"samples", timing.policies.front().rounds},
          {"sample_ms", std::chrono::ceil<std::chrono::milliseconds>(timing.sample_time).count()},
          {"precision", timing.precision},
          {"seconds", Seconds(timing.elapsed).count()},
          {"seconds_to_settle",
           timing.time_to_settle ? Json(Seconds(*timing.time_to_settle).count()) : Json()},
          {"cycles_per_ns", timing.cycles_per_ns},
          {"modelled_cpus", timing.modelled_cpus},
          {"cores", timing.cores},
          {"window_calls", timing.window_calls},
          {"window_packets", timing.window_packets},
          {"notes", timing.notes},
          {"rows", rows}};
}

Json releases_json(const ReleaseComparison& releases) {
  const auto rows_of = [](const std::vector<PolicyResult>& results) {
    Json rows = Json::array();
    for (const PolicyResult& result : results) {
      const Counts total = result.total();
      rows.push_back(
          {{"policy", result.policy.text},
           {"capacity", result.policy.capacity},
           {"trips_after_fill", total.trips_after_fill()},
           {"trips_per_1000", nullable(total.trips_per_1000())},
           {"objects_moved_after_fill", total.objects_moved - total.fill_objects_moved}});
    }
    return rows;
  };
  return {{"equal_size", rows_of(releases.equal_size)},
          {"equal_capacity", rows_of(releases.equal_capacity)},
          {"verdict", on_releases(releases)}};
}

}  // namespace

Json compare_json(const Comparison& comparison) {
  Json json = to_json(comparison.run);
  json["timing"] = comparison.timing ? timing_json(comparison) : Json();
  json["verdict"] = nullable(comparison.verdict);
  json["estimate"] = comparison.estimate ? to_json(*comparison.estimate) : Json();
  json["dpdk_releases"] = comparison.releases ? releases_json(*comparison.releases) : Json();
  if (comparison.suggestion) {
    json["suggested_options"] = comparison.suggestion->words;
    json["suggestion_changes"] = comparison.suggestion->changes;
    json["notes"].push_back(on_suggestion(*comparison.suggestion));
  }
  return json;
}

Rows compare_rows(const Json& json) {
  const Json& timing = json["timing"];
  if (timing.is_null()) return zone_rows(json);
  return zone_rows(json, [&](size_t policy, size_t /*zone*/) {
    Json timed = {{"per", timing["per"]}};
    timed.update(timing["rows"][policy]);
    timed.erase("policy");
    return Json{{"timing", timed}};
  });
}

}  // namespace zonesim

// The keys that `compare` adds to a counted run's.
#include "sim/report/json.h"
#include "sim/commands/compare/report.h"

namespace zonesim {
namespace {

Json row_json(const std::string& policy, const char* through, const TimedRow& row) {
  return {{"policy", policy},
          {"through", through},
          {"median_ns", row.median_ns},
          {"low_ns", row.low_ns},
          {"high_ns", row.high_ns},
          {"fastest", row.fastest},
          {"ties_with_fastest", row.ties_with_fastest}};
}

Json timing_json(const Timing& timing, const CountedRun& run) {
  Json rows = Json::array();
  for (size_t i = 0; i < timing.policies.size(); ++i) {
    rows.push_back(row_json(run.results[i].policy.text, "Cache", timing.policies[i]));
  }
  rows.push_back(row_json(kDefaultPolicy, "Zone", timing.zone));
  return {{"per", timing.per_packet ? "packet" : "call"},
          {"rseq", timing.zone_uses_rseq},
          {"confidence", timing.confidence},
          {"samples", timing.samples},
          {"sample_ms", timing.sample_ms},
          {"modelled_cpus", timing.modelled_cpus},
          {"cores", timing.cores},
          {"window_calls", timing.window_calls},
          {"window_packets", timing.window_packets},
          {"notes", timing.notes},
          {"rows", rows}};
}

}  // namespace

Json compare_json(const Comparison& comparison) {
  Json json = to_json(comparison.run);
  json["timing"] = comparison.timing ? timing_json(*comparison.timing, comparison.run) : Json();
  json["verdict"] = nullable(comparison.verdict);
  if (comparison.too_light) json["suggested_options"] = comparison.suggested_options;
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

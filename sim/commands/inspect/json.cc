// The keys of `inspect`, and which of them are CSV columns.
#include <span>

#include "sim/commands/inspect/report.h"
#include "sim/report/json.h"

namespace zonesim {
namespace {

constexpr const char* kTraceColumns[] = {"name",   "file_format", "duration_ns", "calls",
                                         "allocs", "frees",       "cpus"};
constexpr const char* kTrafficColumns[] = {"name",           "file_format",
                                           "duration_ns",    "packets",
                                           "wire_bytes",     "pppoe_discovery",
                                           "pppoe_session",  "plain_ip",
                                           "other",          "undecoded",
                                           "filtered",       "duplicates",
                                           "down",           "up",
                                           "subscribers",    "mean_pps",
                                           "mean_bps",       "peak_1s_pps",
                                           "peak_1s_bps",    "peak_1ms_pps",
                                           "peak_1ms_bps",   "played_packets",
                                           "smallest_frame", "largest_frame"};

Json totals(const Json& json, std::span<const char* const> keys) {
  Json row;
  for (const char* key : keys) {
    row[key] = json[key].is_number_float() ? plain_number(json[key].get<double>()) : json[key];
  }
  return row;
}

Json profile_json(const TrafficProfile& profile) {
  Json json;
  const auto add_rate = [&](const std::string& key, const std::optional<PeakRate>& rate) {
    json[key + "_pps"] = rate ? Json(rate->pps) : Json();
    json[key + "_bps"] = rate ? Json(rate->bps) : Json();
  };
  add_rate("mean", profile.mean);
  add_rate("peak_1s", profile.peak_1s);
  add_rate("peak_1ms", profile.peak_1ms);
  json["played_packets"] = profile.packets;
  json["smallest_frame"] = profile.packets > 0 ? Json(profile.smallest) : Json();
  json["largest_frame"] = profile.packets > 0 ? Json(profile.largest) : Json();
  for (const auto& [from, to, packets] : profile.sizes) {
    json["frame_sizes"].push_back({{"from", from}, {"to", to}, {"packets", packets}});
  }
  json["seed"] = profile.seed;
  for (size_t cpu = 0; cpu < profile.cpus.size(); ++cpu) {
    Json row = {{"cpu", cpu}};
    for (size_t i = 0; i < TrafficProfile::kSteerings.size(); ++i) {
      row[TrafficProfile::kSteerings[i]] = profile.cpus[cpu][i];
    }
    json["steering"].push_back(row);
  }
  return json;
}

}  // namespace

Json inspect_json(const InputSummary& input, const TrafficProfile& profile) {
  Json json = envelope(input.warnings);
  json.update(to_json(input));
  if (input.kind != InputKind::trace) json.update(profile_json(profile));
  return json;
}

Rows inspect_rows(const Json& json) {
  Rows rows;
  if (json["kind"] != "trace") {
    for (const Json& cpu : json["steering"]) {
      rows.objects.emplace_back(totals(json, kTrafficColumns)).update(cpu);
    }
    return rows;
  }
  const auto row_of = [&](const Json& name, const Json& item_size) {
    Json row = totals(json, kTraceColumns);
    row.update({{"zone", name}, {"item_size", item_size}});
    return row;
  };
  rows.blank = row_of("", 0);
  for (const Json& zone : json["zones"]) {
    rows.objects.push_back(row_of(zone["name"], zone["item_size"]));
  }
  return rows;
}

}  // namespace zonesim

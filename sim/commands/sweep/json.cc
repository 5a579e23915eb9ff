// A sweep's JSON, and the same rows for CSV.
#include <algorithm>

#include "sim/commands/sweep/report.h"
#include "sim/report/json.h"

namespace zonesim {
namespace {

// The axes to report. For a trace, those that cannot matter are left out.
std::vector<size_t> shown_axes(const Sweep& sweep) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < sweep.grid.axes.size(); ++axis) {
    if (sweep.about.input.kind != InputKind::trace || axis == kCapacityAxis ||
        !sweep.grid.axes[axis].given.empty())
      axes.push_back(axis);
  }
  return axes;
}

// What a baseline is checked on.
Json zones_of(const SweepRow& row) {
  Json zones = Json::array();
  for (const SweepZone& zone : row.zones) {
    const Json counts = to_json(zone.counts);
    Json json = {{"name", zone.name}};
    for (const char* key : {"allocs", "frees", "failures", "trips", "fill_trips", "trips_per_1000",
                            "cold_lines", "cold_lines_per_packet", "touched_lines", "peak_live"}) {
      if (counts.contains(key)) json[key] = counts[key];
    }
    json["peak"] = {{"total", zone.peak}};
    zones.push_back(json);
  }
  return zones;
}

Json row_of(const Sweep& sweep, const CellResult& cell, size_t policy, bool repeats) {
  const SweepRow& row = cell.rows[policy];
  const std::vector<size_t> winners = winners_of(cell);
  Json json = {{"policy", sweep.grid.base.policies[policy]}};
  for (const size_t index : shown_axes(sweep)) {
    const SweepAxis& axis = sweep.grid.axes[index];
    json[axis.key()] = axis.json(cell.cell[index]);
  }
  json["real_capacity"] = row.capacity;
  json["wins"] = winners.empty() ? Json() : Json(std::ranges::count(winners, policy) != 0);
  json["too_light"] = cell.too_light;
  json["cannot_start"] = row.cannot_start;
  json["dropped_share"] = nullable(row.dropped);
  json.update(to_json(row.counts));
  json["repeats"] = repeats;
  return json;
}

std::vector<Json> rows_of(const Sweep& sweep, const Findings& findings, bool with_zones) {
  std::vector<Json> rows;
  for (size_t index = 0; index < sweep.cells.size(); ++index) {
    const CellResult& cell = sweep.cells[index];
    for (size_t policy = 0; policy < cell.rows.size(); ++policy) {
      rows.push_back(row_of(sweep, cell, policy, findings.repeats[index]));
      if (with_zones) rows.back()["zones"] = zones_of(cell.rows[policy]);
    }
  }
  return rows;
}

}  // namespace

Json sweep_json(const Sweep& sweep, const Findings& findings) {
  const std::vector<std::string>& policies = sweep.grid.base.policies;
  Json json = envelope(sweep.about.warnings);
  json["notes"] = sweep.about.caveats;
  json["input"] = to_json(sweep.about.input);
  json["assumptions"] = assumptions(sweep.about);
  for (const size_t index : shown_axes(sweep)) {
    const SweepAxis& axis = sweep.grid.axes[index];
    for (const std::string& text : sweep.grid.values_of(index))
      json["grid"][axis.key()].push_back(axis.json(text));
  }
  json["cells"] = sweep.grid.cells.size();
  json["interrupted"] = sweep.interrupted();
  json["distinct_cells"] = findings.distinct;
  json["deciding_cells"] = findings.deciding;
  json["no_effect"] = Json::array();
  for (const SweepAxis* axis : findings.no_effect) json["no_effect"].push_back(axis->key());
  json["rows"] = rows_of(sweep, findings, true);
  const SweepAxis& along = sweep.grid.axes[findings.axis];
  for (size_t policy = 0; policy < policies.size(); ++policy) {
    const CellResult* const knee = findings.knees[policy];
    json["knees"].push_back(
        {{"policy", policies[policy]},
         {"option", along.key()},
         {"value", knee != nullptr ? along.json(knee->cell[findings.axis]) : Json()}});
  }
  const bool is_contest = findings.winner && policies.size() > 1;
  json["winner"] = is_contest ? Json(policies[*findings.winner]) : Json();
  json["winner_survives"] =
      is_contest && findings.deciding > 1 ? Json(findings.upsets.empty()) : Json();
  std::string verdict;
  for (const Facts::Fact& fact : sweep_verdict(sweep, findings).facts)
    verdict += (verdict.empty() ? "" : " ") + fact.text;
  json["verdict"] = verdict.empty() ? Json() : Json(verdict);
  return json;
}

Rows sweep_rows(const Sweep& sweep, const Findings& findings) {
  // An interrupted sweep may have no row.
  return {rows_of(sweep, findings, false),
          row_of(sweep, {sweep.grid.cells.front(), {SweepRow()}}, 0, false)};
}

}  // namespace zonesim

// A sweep's JSON, and the same rows for CSV.
#include <algorithm>

#include "sim/commands/sweep/report.h"
#include "sim/report/json.h"

namespace zonesim {
namespace {

Json value_of(size_t axis, const std::string& text) {
  const bool is_number = axis == kCapacityAxis || axis == kCpusAxis || axis == kSpeedAxis;
  return is_number ? plain_number(std::stod(text)) : Json(text);
}

size_t axes_of(const Sweep& sweep) {
  return sweep.about.input.kind == InputKind::trace ? 1 : kAxes.size();
}

Json row_of(const Sweep& sweep, const CellResult& cell, size_t policy) {
  const SweepRow& row = cell.rows[policy];
  const std::vector<size_t> winners = winners_of(cell);
  Json json = {{"policy", sweep.grid.scenario.policies[policy]}};
  for (size_t axis = 0; axis < axes_of(sweep); ++axis)
    json[kAxes[axis]] = value_of(axis, cell.cell[axis]);
  json["real_capacity"] = row.capacity;
  json["wins"] = winners.empty() ? Json() : Json(std::ranges::count(winners, policy) != 0);
  json["too_light"] = cell.too_light;
  json["cannot_start"] = row.cannot_start;
  json["dropped_share"] = nullable(row.dropped);
  json.update(to_json(row.counts));
  return json;
}

std::vector<Json> rows_of(const Sweep& sweep) {
  std::vector<Json> rows;
  for (const CellResult& cell : sweep.cells) {
    for (size_t policy = 0; policy < cell.rows.size(); ++policy)
      rows.push_back(row_of(sweep, cell, policy));
  }
  return rows;
}

}  // namespace

Json sweep_json(const Sweep& sweep, const Findings& findings) {
  const std::vector<std::string>& policies = sweep.grid.scenario.policies;
  Json json = envelope(sweep.about.warnings);
  json["notes"] = sweep.about.caveats;
  json["input"] = to_json(sweep.about.input);
  json["assumptions"] = assumptions(sweep.about);
  for (size_t axis = 0; axis < axes_of(sweep); ++axis) {
    for (const std::string& text : sweep.grid.values_of(axis))
      json["grid"][kAxes[axis]].push_back(value_of(axis, text));
  }
  json["cells"] = sweep.grid.cells.size();
  json["interrupted"] = sweep.interrupted();
  json["rows"] = rows_of(sweep);
  for (size_t policy = 0; policy < policies.size(); ++policy) {
    const CellResult* const knee = findings.knees[policy];
    json["knees"].push_back(
        {{"policy", policies[policy]},
         {"option", kAxes[findings.axis]},
         {"value", knee != nullptr ? value_of(findings.axis, knee->cell[findings.axis]) : Json()}});
  }
  const bool is_contest = findings.winner && policies.size() > 1;
  json["winner"] = is_contest ? Json(policies[*findings.winner]) : Json();
  json["winner_survives"] =
      is_contest && findings.deciding > 1 ? Json(findings.upsets.empty()) : Json();
  json["verdict"] = nullable(sweep_verdict(sweep, findings));
  return json;
}

Rows sweep_rows(const Sweep& sweep) {
  // An interrupted sweep may have no row.
  return {rows_of(sweep), row_of(sweep, {sweep.grid.cells.front(), {SweepRow()}}, 0)};
}

}  // namespace zonesim

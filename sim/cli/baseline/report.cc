#include "sim/cli/baseline/report.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/cli/baseline/saved.h"
#include "sim/cli/baseline/words.h"

namespace zonesim {
namespace {

bool has_regressed(const ZoneChange& zone) {
  return std::ranges::any_of(zone.figures, &FigureChange::regressed);
}

Json figure_json(const FigureChange& figure) {
  Json json = {{"before", json_of(plain_number(figure.before))},
               {"now", json_of(plain_number(figure.now))},
               {"change", nullable(figure.share())}};
  if (figure.per_packet) json["per_packet"] = true;
  return json;
}

Json change_json(const BaselineChange& change) {
  Json rows = Json::array();
  Json times = Json::array();
  Json regressions = Json::array();
  for (const PolicyChange& policy : change.policies) {
    Json named = {{"policy", policy.policy}, {"baseline_policy", policy.baseline_policy}};
    if (!policy.cell.empty()) named["cell"] = policy.cell;
    if (policy.time) {
      times.push_back(named);
      times.back()["median_ns"] = figure_json(*policy.time);
    }
    for (const ZoneChange& zone : policy.zones) {
      named["zone"] = nullable(zone.zone);
      rows.push_back(named);
      for (const FigureChange& figure : zone.figures) {
        rows.back()[figure.metric->key] = figure_json(figure);
        if (!figure.regressed) continue;
        regressions.push_back(named);
        regressions.back()["key"] = figure.metric->key;
        regressions.back().update(figure_json(figure));
      }
    }
  }
  Json assumptions = Json::array();
  for (const auto& [name, before, now] : change.assumptions)
    assumptions.push_back({{"name", name}, {"before", before}, {"now", now}});
  Json unchecked = Json::array();
  for (const BaselineMetric* metric : change.unchecked) unchecked.push_back(metric->key);
  return {{"file", change.file},
          {"max_regression", nullable(change.max_regression)},
          {"passed", change.max_regression ? Json(gate_failures(change).empty()) : Json()},
          {"regressions", regressions},
          {"per_object", change.per_object},
          {"assumptions", assumptions},
          {"unmatched", change.unmatched},
          {"missing", change.missing},
          {"not_run", change.not_run},
          {"unchecked", unchecked},
          {"rows", rows},
          {"timing", times}};
}

// A sweep's CSV has a row for each policy and cell, and any other for each policy and zone.
void add_columns(Reply& reply, const BaselineChange& change) {
  const std::vector<ResultRow> results = result_rows(reply.json);
  const bool is_by_zone = !reply.json.contains("grid");
  std::vector<size_t> starts = {0};
  for (const ResultRow& row : results)
    starts.push_back(starts.back() + (is_by_zone ? row.zones->size() : 1));
  for (Json& row : reply.rows.objects) row["baseline"] = {{"policy", nullptr}};
  for (const PolicyChange& policy : change.policies) {
    const auto fill = [&](Json& row, const ZoneChange& zone, bool regressed) {
      Json& columns =
          row["baseline"] = {{"policy", policy.baseline_policy},
                             {"per_object", change.per_object},
                             {"regressed", change.max_regression ? Json(regressed) : Json()}};
      for (const FigureChange& figure : zone.figures)
        columns[figure.metric->key] = figure_json(figure);
      if (policy.time) columns["median_ns"] = figure_json(*policy.time);
    };
    auto zone = policy.zones.begin();  // in the order of the rows, less those that matched nothing
    for (size_t index = starts[policy.row]; index < starts[policy.row + 1]; ++index) {
      Json& row = reply.rows.objects.at(index);
      if (!is_by_zone) {
        fill(row, policy.total, std::ranges::any_of(policy.zones, has_regressed));
      } else if (zone != policy.zones.end() && row.at("zone") == nullable(zone->zone)) {
        fill(row, *zone, has_regressed(*zone));
        ++zone;
      }
    }
  }
}

}  // namespace

void add_change(Reply& reply, const BaselineChange& change) {
  const auto after_answer = std::ranges::find_if_not(reply.document, [](const Block& block) {
    const Facts* const facts = std::get_if<Facts>(&block);
    return facts != nullptr && facts->is_answer();
  });
  const Document section = baseline_section(change);
  reply.document.insert(after_answer, section.begin(), section.end());
  add_columns(reply, change);
  reply.json["baseline"] = change_json(change);
  for (const std::string& gap : baseline_gaps(change)) {
    reply.warnings.push_back(change.file + ": " + gap);
    reply.json["warnings"].push_back(reply.warnings.back());
  }
}

}  // namespace zonesim

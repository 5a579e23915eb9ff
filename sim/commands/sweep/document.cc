// A sweep's tables, chart and verdict.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/commands/sweep/report.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

std::string join(const Texts& texts, const char* separator) {
  std::string joined;
  for (const std::string& text : texts) joined += (joined.empty() ? "" : separator) + text;
  return joined;
}

std::string outcome_of(const Sweep& sweep, const CellResult& result) {
  const Texts winners = names_of_winners(sweep, result);
  if (winners.empty()) return result.too_light ? "(too light)" : "(cannot start)";
  return winners.size() > 1 && winners.size() == result.rows.size() ? "(all tie)"
                                                                    : join(winners, ", ");
}

std::string column_title(const SweepAxis& axis) {
  return axis.zone.empty() ? axis.name : axis.name + "\n" + axis.zone;
}

TextTable cells_table(const Sweep& sweep, const Findings& findings, const std::vector<size_t>& axes) {
  const bool has_router = sweep.about.input.kind != InputKind::trace;
  TextTable table;
  for (const size_t index : axes) {
    const SweepAxis& axis = sweep.grid.axes[index];
    table.columns.push_back({column_title(axis), !axis.number(sweep.grid.cells.front()[index])});
  }
  for (std::string title : sweep.grid.base.policies) {
    if (const size_t cut = title.find(':'); cut != std::string::npos) title.insert(cut + 1, "\n");
    table.columns.push_back({title});
  }
  if (has_router) table.columns.push_back({"most\ndropped"});
  table.columns.push_back({"best", true});
  for (const CellResult& result : sweep.cells) {
    Texts& line = table.rows.emplace_back();
    for (const size_t axis : axes) line.push_back(result.cell[axis]);
    std::optional<double> dropped;
    for (const SweepRow& row : result.rows) {
      line.push_back(row.counts.failures != 0 ? with_commas(row.counts.failures) + " failed"
                                              : cell(row.counts.trips_per_1000(), 2));
      dropped = std::max(dropped, row.dropped);
    }
    if (has_router) line.push_back(percent(dropped));
    const bool repeats = findings.repeats[table.rows.size() - 1];
    line.push_back(repeats ? "(a repeat)" : outcome_of(sweep, result));
  }
  return table;
}

TextTable policies_table(const Sweep& sweep, const Findings& findings) {
  TextTable table{
      {{"policy", true}, {fmt::format("best or tied,\nof {}", plural(findings.deciding, "run"))}}};
  const bool has_knees =
      std::ranges::any_of(findings.knees, [](auto* at) { return at != nullptr; });
  if (has_knees) table.columns.push_back({"knee at\n" + sweep.grid.axes[findings.axis].title()});
  for (size_t policy = 0; policy < findings.wins.size(); ++policy) {
    const CellResult* const knee = findings.knees[policy];
    table.rows.push_back({sweep.grid.base.policies[policy], with_commas(findings.wins[policy])});
    if (has_knees) table.rows.back().push_back(knee != nullptr ? knee->cell[findings.axis] : "-");
  }
  return table;
}

// Each policy has a bound for its own real capacity; the lowest holds for all that have one.
LineChart chart(const Sweep& sweep, const SweepCurve& curve) {
  const SweepAxis& axis = sweep.grid.axes[curve.axis];
  const bool is_time = axis.option != nullptr && axis.option->placeholder == "TIME";
  LineChart chart{"Trips against " + axis.name,
                  axis.title() + (is_time ? ", in seconds" : ""),
                  "trips per 1000 objects",
                  {},
                  axis.name != "seed"};
  for (const std::string& policy : sweep.grid.base.policies) chart.series.push_back({policy, {}});
  LineChart::Series bound{"bound", {}, true};
  for (const CellResult* result : curve.points) {
    const double x = axis.number(result->cell[curve.axis]).value_or(0);
    chart.log_x = chart.log_x && x > 0;
    std::optional<double> least;
    for (size_t policy = 0; policy < result->rows.size(); ++policy) {
      Counts counts = result->rows[policy].counts;
      chart.series[policy].points.push_back({x, counts.trips_per_1000().value_or(0)});
      if (!counts.bound_trips_after_fill) continue;
      counts.trips = counts.fill_trips + *counts.bound_trips_after_fill;
      if (!least || counts.trips_per_1000() < least) least = counts.trips_per_1000();
    }
    if (least) bound.points.push_back({x, *least});
  }
  if (!bound.points.empty()) chart.series.push_back(bound);
  return chart;
}

}  // namespace

Document sweep_document(const Sweep& sweep, const Findings& findings) {
  Document document;
  if (const Facts verdict = sweep_verdict(sweep, findings); !verdict.facts.empty())
    document.emplace_back(verdict);
  std::vector<size_t> axes;
  Words changed;
  for (size_t axis = 0; axis < sweep.grid.axes.size(); ++axis) {
    const Texts values = sweep.grid.values_of(axis);
    if (values.size() < 2) continue;
    axes.push_back(axis);
    const SweepAxis& varied = sweep.grid.axes[axis];
    changed.words.push_back((varied.option == nullptr ? "--vary " : "") +
                            varied.with(join(values, ",")));
  }
  if (!axes.empty()) {
    document.emplace_back(Heading{"Changed, in " + plural(sweep.grid.cells.size(), "run")});
    document.emplace_back(changed);
  }
  if (findings.wins.size() > 1 && findings.deciding != 0)
    document.insert(document.end(), {Heading{"Policies"}, policies_table(sweep, findings)});
  for (const SweepCurve& curve : findings.curves) {
    if (curve.points.size() > 1) document.emplace_back(chart(sweep, curve));
  }
  document.emplace_back(Heading{"Trips per 1000 objects"});
  document.emplace_back(cells_table(sweep, findings, axes));

  Texts notes = {"A trip is a visit to the shared depot; a sweep counts them and times nothing.",
                 "At a knee, a curve comes within a tenth of its range of its lowest point."};
  notes.insert(notes.end(), sweep.about.caveats.begin(), sweep.about.caveats.end());
  document.emplace_back(Paragraph{join(notes, " ")});
  add_assumptions(document, sweep.about);
  return document;
}

}  // namespace zonesim

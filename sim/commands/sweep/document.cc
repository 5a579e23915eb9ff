// A sweep's tables, chart and verdict.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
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

Texts names_of_winners(const Sweep& sweep, const CellResult& cell) {
  Texts names;
  for (const size_t policy : winners_of(cell))
    names.push_back(sweep.grid.scenario.policies[policy]);
  return names;
}

// The flags that turn one cell into another.
std::string changes(const Cell& from, const Cell& to) {
  Texts flags;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (from[axis] != to[axis]) flags.push_back(fmt::format("--{} {}", kAxes[axis], to[axis]));
  }
  return join(flags, " ");
}

std::string on_winner(const Sweep& sweep, const Findings& findings, size_t winner) {
  constexpr size_t kMostNamed = 3;
  const std::string& name = sweep.grid.scenario.policies[winner];
  const Cell& reference = sweep.grid.cells[sweep.grid.reference];
  const Texts winners = names_of_winners(sweep, *findings.judged);
  const std::string moved = changes(reference, findings.judged->cell);
  std::string text =
      fmt::format("{} {} {}. ", list_words(winners, "and"), winners.size() == 1 ? "wins" : "tie",
                  moved.empty() ? "under the assumptions" : "at " + moved);
  if (findings.deciding == 1) return text + "No other cell tests that.";
  if (findings.upsets.empty()) {
    return text +
           fmt::format("That survives the changes: {} wins or ties in all {} deciding cells.", name,
                       with_commas(findings.deciding));
  }
  Texts upsets;
  for (const CellResult* cell : findings.upsets) {
    if (upsets.size() == kMostNamed) break;
    upsets.push_back(fmt::format("at {} to {}", changes(reference, cell->cell),
                                 list_words(names_of_winners(sweep, *cell), "and")));
  }
  return text +
         fmt::format("That does not survive every change: {} loses {} of {} deciding cells, {}{}.",
                     name, with_commas(findings.upsets.size()), with_commas(findings.deciding),
                     findings.upsets.size() > kMostNamed ? "such as " : "", join(upsets, "; "));
}

std::string on_knee(const Sweep& sweep, const Findings& findings, size_t policy) {
  const std::string& name = sweep.grid.scenario.policies[policy];
  const char* const axis = kAxes[findings.axis];
  if (findings.curve.size() < 3) return "The curve has too few points for a knee.";
  const CellResult* const knee = findings.knees[policy];
  if (knee == nullptr) return fmt::format("{} has no knee in this range of --{}.", name, axis);
  const auto at = [&](const CellResult* point) {
    return fmt::format("{} at {}", cell(point->rows[policy].counts.trips_per_1000(), 2),
                       point->cell[findings.axis]);
  };
  return fmt::format("The knee for {} is at --{} {}: trips per 1000 objects are {}, {} and {}.",
                     name, axis, knee->cell[findings.axis], at(findings.curve.front()), at(knee),
                     at(findings.curve.back()));
}

std::string outcome_of(const Sweep& sweep, const CellResult& result) {
  const Texts winners = names_of_winners(sweep, result);
  if (winners.empty()) return result.too_light ? "(too light)" : "(cannot start)";
  return winners.size() > 1 && winners.size() == result.rows.size() ? "(all tie)"
                                                                    : join(winners, ", ");
}

Table cells_table(const Sweep& sweep, const std::vector<size_t>& axes) {
  const bool has_router = sweep.about.input.kind != InputKind::trace;
  Table table;
  for (const size_t axis : axes) table.columns.push_back({kAxes[axis]});
  for (std::string title : sweep.grid.scenario.policies) {
    if (const size_t cut = title.find(':'); cut != std::string::npos) title.insert(cut + 1, "\n");
    table.columns.push_back({title});
  }
  if (has_router) table.columns.push_back({"most\ndropped"});
  table.columns.push_back({"winner", true});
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
    line.push_back(outcome_of(sweep, result));
  }
  return table;
}

Table policies_table(const Sweep& sweep, const Findings& findings) {
  Table table{{{"policy", true},
               {"cells won\nor tied"},
               {fmt::format("knee\n--{}", kAxes[findings.axis])}}};
  for (size_t policy = 0; policy < findings.wins.size(); ++policy) {
    const CellResult* const knee = findings.knees[policy];
    table.rows.push_back({sweep.grid.scenario.policies[policy], with_commas(findings.wins[policy]),
                          knee != nullptr ? knee->cell[findings.axis] : "-"});
  }
  return table;
}

// Each policy has a bound for its own real capacity; the lowest holds for all that have one.
LineChart chart(const Sweep& sweep, const Findings& findings) {
  const char* const axis = kAxes[findings.axis];
  LineChart chart{fmt::format("Trips against {}", axis), axis, "trips per 1000 objects", {}, true};
  for (const std::string& policy : sweep.grid.scenario.policies)
    chart.series.push_back({policy, {}});
  LineChart::Series bound{"bound", {}, true};
  for (const CellResult* result : findings.curve) {
    const double x = std::stod(result->cell[findings.axis]);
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

std::optional<std::string> sweep_verdict(const Sweep& sweep, const Findings& findings) {
  if (sweep.cells.empty() || sweep.about.input.delivered == 0) return std::nullopt;
  if (!sweep.about.has_allocations()) return kNoAllocationsVerdict;
  Texts sentences;
  if (sweep.interrupted()) {
    sentences.push_back(fmt::format("Interrupted after {} of {}.", with_commas(sweep.cells.size()),
                                    plural(sweep.grid.cells.size(), "cell")));
  }
  const size_t light = std::count_if(sweep.cells.begin(), sweep.cells.end(),
                                     [](const CellResult& cell) { return cell.too_light; });
  if (!findings.winner) {
    sentences.emplace_back(
        light == sweep.cells.size()
            ? "Every cell is too light to name a winner; `zonesim compare` suggests more load."
            : "No policy wins: in every cell the router cannot start or the load is too light.");
    return join(sentences, " ");
  }
  if (findings.wins.size() > 1) sentences.push_back(on_winner(sweep, findings, *findings.winner));
  if (light != 0) {
    sentences.push_back(fmt::format("{} {} too light to decide anything.", plural(light, "cell"),
                                    light == 1 ? "is" : "are"));
  }
  sentences.push_back(on_knee(sweep, findings, *findings.winner));
  return join(sentences, " ");
}

Document sweep_document(const Sweep& sweep, const Findings& findings) {
  Document document;
  add_assumptions(document, sweep.about);
  std::vector<size_t> axes;
  Words changed;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    const Texts values = sweep.grid.values_of(axis);
    if (values.size() < 2) continue;
    axes.push_back(axis);
    changed.words.push_back(fmt::format("--{} {}", kAxes[axis], join(values, ",")));
  }
  if (!axes.empty()) {
    document.emplace_back(Heading{"Changed, in " + plural(sweep.grid.cells.size(), "cell")});
    document.emplace_back(changed);
  }
  document.emplace_back(Heading{"Trips per 1000 objects"});
  document.emplace_back(cells_table(sweep, axes));
  if (findings.curve.size() > 1) document.emplace_back(chart(sweep, findings));
  document.emplace_back(Heading{"Policies"});
  document.emplace_back(policies_table(sweep, findings));

  Texts notes = {"A trip is a visit to the shared depot; a sweep counts them and times nothing.",
                 "At a knee, a curve comes within a tenth of its range of its lowest point."};
  notes.insert(notes.end(), sweep.about.caveats.begin(), sweep.about.caveats.end());
  document.emplace_back(Paragraph{join(notes, " ")});
  if (const auto verdict = sweep_verdict(sweep, findings))
    document.emplace_back(Facts{{{"Verdict", *verdict}}});
  return document;
}

}  // namespace zonesim

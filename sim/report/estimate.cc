#include "sim/report/estimate.h"

#include <fmt/core.h>

#include <utility>

#include "sim/base/units.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

using EstimateRow = EstimateReport::Row;

const char* name_of(UnitCost::Origin origin) {
  constexpr const char* kNames[] = {"unknown", "given", "measured", "assumed"};
  return kNames[static_cast<size_t>(origin)];
}

const char* event_of(const EstimateReport& report) { return report.is_trace ? "call" : "packet"; }

uint64_t cpus_of(const CountedRun& run) {
  return run.input.kind == InputKind::trace ? run.input.trace.cpus : run.scenario.router.cpus;
}

std::optional<double> ns_of(const std::optional<TimeEstimate>& estimate) {
  return estimate ? std::optional(estimate->ns()) : std::nullopt;
}

TextTable terms_table(const EstimateReport& report) {
  TextTable table{{{"policy", true},
               {"estimated\nns"},
               {"of which\ncalls"},
               {"trips"},
               {"L2\nlines"},
               {"last-level\nlines"},
               {"cold\nlines"},
               {"other-CPU\nlines"}}};
  for (const EstimateRow& row : report.rows) {
    using enum CostKind;
    const auto& terms = row.estimate.terms;
    table.rows.push_back({row.policy});
    for (const double ns :
         {row.estimate.ns(), terms[call].ns + terms[object].ns, terms[trip].ns + terms[moved].ns,
          terms[l2].ns, terms[llc].ns, terms[cold].ns, terms[remote].ns}) {
      table.rows.back().push_back(cell(ns, 1));
    }
  }
  return table;
}

TextTable errors_table(const EstimateReport& report) {
  TextTable table{{{"policy", true}, {"estimated\nns"}, {"measured\nns"}, {"error"}}};
  for (const EstimateRow& row : report.rows) {
    if (const std::optional<double> error = row.error()) {
      table.rows.push_back({row.policy, cell(ns_of(row.timed_estimate), 1),
                            cell(row.measured_ns, 1), fmt::format("{:+.0f}%", 100 * *error)});
    }
  }
  return table;
}

std::string on_costs(const UnitCosts& costs) {
  using enum UnitCost::Origin;
  std::string text = "The estimate is counts times costs, and leaves out waiting for locks.";
  for (const auto& [origin, label] : {std::pair(measured, "Measured on this machine"),
                                      {given, "Given"},
                                      {assumed,
                                       "Taken from the cold line's cost, for want of a "
                                       "second free core"}}) {
    std::string list;
    for (const CostName& name : kCostNames) {
      if (costs[name.kind].origin != origin) continue;
      list += fmt::format("{}{}={:.2f}ns for {}", list.empty() ? "" : ", ", name.key,
                          costs[name.kind].ns, name.meaning);
    }
    if (!list.empty()) text += fmt::format(" {}: {}.", label, list);
  }
  return text;
}

}  // namespace

std::optional<double> EstimateRow::error() const {
  if (!timed_estimate || !measured_ns || *measured_ns <= 0) return std::nullopt;
  return timed_estimate->ns() / *measured_ns - 1;
}

EstimateReport estimate_report(const CountedRun& run, const UnitCosts& costs,
                               const CountedRun* timed) {
  EstimateReport report{.costs = costs,
                        .is_trace = run.input.kind == InputKind::trace,
                        .cpus = cpus_of(run),
                        .timed_cpus = timed != nullptr ? cpus_of(*timed) : 0};
  for (size_t i = 0; i < run.results.size(); ++i) {
    const std::optional<TimeEstimate> estimate = estimate_time(run.results[i], costs);
    if (!estimate) return {};
    report.rows.push_back({run.results[i].policy.text, *estimate});
    if (timed != nullptr)
      report.rows.back().timed_estimate = estimate_time(timed->results.at(i), costs);
  }
  return report;
}

void add_estimate(Document& document, const EstimateReport& report) {
  if (report.rows.empty()) return;
  document.insert(document.end(),
                  {Heading{fmt::format("Estimated, not measured: ns per {} on {}", event_of(report),
                                       plural(report.cpus, "CPU"))},
                   terms_table(report), Paragraph{on_costs(report.costs)}});
  const TextTable errors = errors_table(report);
  if (errors.rows.empty()) return;
  document.insert(document.end(),
                  {Heading{fmt::format("The estimate's error on the {} that could be timed",
                                       plural(report.timed_cpus, "CPU"))},
                   errors});
}

Json to_json(const EstimateReport& report) {
  if (report.rows.empty()) return {};
  Json json = {{"per", event_of(report)},
               {"cpus", report.cpus},
               {"timed_cpus", report.timed_cpus != 0 ? Json(report.timed_cpus) : Json()}};
  for (const CostName& name : kCostNames) {
    const UnitCost& cost = report.costs[name.kind];
    json["costs"][name.key] = {{"ns", cost.ns}, {"origin", name_of(cost.origin)}};
  }
  for (const EstimateRow& row : report.rows) {
    Json terms;
    for (const CostName& name : kCostNames) {
      const TimeEstimate::Term& term = row.estimate.terms[name.kind];
      terms[name.key] = {{"count", term.count}, {"ns", term.ns}};
    }
    json["rows"].push_back({{"policy", row.policy},
                            {"estimated_ns", row.estimate.ns()},
                            {"terms", terms},
                            {"timed_estimated_ns", nullable(ns_of(row.timed_estimate))},
                            {"timed_measured_ns", nullable(row.measured_ns)},
                            {"error", nullable(row.error())}});
  }
  return json;
}

}  // namespace zonesim

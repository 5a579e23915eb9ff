// What `compare` prints. Counted and measured figures have a table each.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/commands/compare/charts.h"
#include "sim/commands/compare/report.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

using Results = std::vector<PolicyResult>;

Table counts_table(const Results& results) {
  const bool has_rings = results.front().router.has_value();
  Table table{{{"policy", true},
               {"real\ncapacity"},
               {"slot\nhits"},
               {"trips"},
               {"per 1000\nobjects"},
               {"bound"},
               {"times\nbound"},
               {"peak\ncached"}}};
  if (has_rings) table.columns.push_back({"fill\ntrips"});
  for (const PolicyResult& result : results) {
    const Counts total = result.total();
    const bool has_slot = result.policy.slot != uzone::internal::SlotKind::none;
    table.rows.push_back({result.policy.text, cell(result.policy.capacity),
                          has_slot ? percent(total.slot_hit_rate()) : "-",
                          cell(total.trips_after_fill()), cell(total.trips_per_1000(), 2),
                          cell(total.bound_trips_after_fill), cell(total.times_bound(), 2),
                          cell(total.peak_cached)});
    if (has_rings) table.rows.back().push_back(cell(total.fill_trips));
  }
  return table;
}

Table failures_table(const Results& results) {
  Table table{{{"policy", true}, {"failed\nallocations"}, {"items\nrecovered"}}};
  if (results.front().router) {
    table.columns.insert(table.columns.end(),
                         {{"ring\ndrops"}, {"queue\ndrops"}, {"allocation\ndrops"}});
  }
  for (const PolicyResult& result : results) {
    const Counts total = result.total();
    auto& row = table.rows.emplace_back();
    row = {result.policy.text, cell(total.failures), cell(total.recovered)};
    if (const auto& router = result.router) {
      row.insert(row.end(), {cell(router->ring_drops), cell(router->queue_drops),
                             cell(router->allocation_drops)});
    }
  }
  return table;
}

std::string against_fastest(const TimedRow& row, double fastest_ns) {
  if (row.ties_with_fastest) return "~";
  if (row.fastest) return "fastest";
  return fmt::format("+{:.0f}%", 100 * (row.median_ns / fastest_ns - 1));
}

bool ranks_times(const Comparison& comparison) {
  return !comparison.too_light && comparison.timing->policies.size() > 1;
}

Table timing_table(const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  const bool ranked = ranks_times(comparison);
  Table table{{{"policy", true},
               {"through", true},
               {timing.per_packet ? "ns per\npacket" : "ns per\ncall"},
               {fmt::format("{:.0f}%\ninterval", 100 * timing.confidence)}}};
  if (ranked) table.columns.push_back({"against\nthe fastest"});
  const auto add = [&](const std::string& policy, const char* through, const TimedRow& row) {
    table.rows.push_back({policy, through, cell(row.median_ns, 1),
                          fmt::format("{:.1f} - {:.1f}", row.low_ns, row.high_ns)});
  };
  double fastest_ns = timing.policies.front().median_ns;
  for (const TimedRow& row : timing.policies) fastest_ns = std::min(fastest_ns, row.median_ns);
  for (size_t i = 0; i < timing.policies.size(); ++i) {
    add(comparison.run.results[i].policy.text, "Cache", timing.policies[i]);
    if (ranked) table.rows.back().push_back(against_fastest(timing.policies[i], fastest_ns));
  }
  add(kDefaultPolicy, timing.zone_uses_rseq ? "Zone (rseq)" : "Zone (no rseq)", timing.zone);
  return table;
}

Paragraph timing_method(const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  std::string text = fmt::format(
      "Medians of {} interleaved samples of at least {} ms, looping a window of {} on {}.",
      timing.samples, timing.sample_ms, plural(timing.window_calls, "call"),
      plural(timing.cores.size(), "pinned core"));
  if (timing.modelled_cpus != timing.input_cpus) {
    text += fmt::format(" The window was modelled again for {}, not {}.",
                        plural(timing.modelled_cpus, "CPU"), timing.input_cpus);
  }
  if (ranks_times(comparison) &&
      std::ranges::any_of(timing.policies, &TimedRow::ties_with_fastest)) {
    text += " ~ marks a tie: the intervals overlap, or the medians differ by under 3%.";
  }
  for (const std::string& note : timing.notes) text += " " + note;
  return {text};
}

void add_suggestion(Document& document, const std::vector<std::string>& options) {
  if (options.empty()) {
    document.emplace_back(Paragraph{"No scaling that was tried makes these policies work harder."});
    return;
  }
  std::string line;
  for (const std::string& word : options) line += (line.empty() ? "" : " ") + word;
  document.insert(
      document.end(),
      {Heading{"For enough load, add these options (checked by a trial run):"}, Words{{line}}});
}

}  // namespace

Document compare_document(const Comparison& comparison) {
  const CountedRun& run = comparison.run;
  const PolicyResult& first = run.results.front();
  // Policies meet the same load unless a limit makes them fail differently.
  const bool limited = !run.scenario.limits.empty();

  Document document;
  add_assumptions(document, run);
  add_load(document, first, limited ? "Load under " + first.policy.text : "Load");
  const std::string zones =
      first.zones.size() > 1 ? fmt::format(", over {} zones", first.zones.size()) : "";
  document.insert(document.end(), {Heading{"Counted" + zones}, counts_table(run.results)});
  if (limited)
    document.insert(document.end(), {Heading{"At the limits"}, failures_table(run.results)});
  add_notes(document, run);
  if (comparison.curves) document.emplace_back(capacity_chart(comparison));
  add_occupancy_charts(document, first);
  if (comparison.timing) {
    document.insert(document.end(), {Heading{"Measured on this machine"}, timing_table(comparison),
                                     timing_method(comparison), timing_chart(comparison)});
  }
  if (comparison.verdict) document.emplace_back(Facts{{{kVerdictLabel, *comparison.verdict}}});
  if (comparison.too_light) add_suggestion(document, comparison.suggested_options);
  return document;
}

}  // namespace zonesim

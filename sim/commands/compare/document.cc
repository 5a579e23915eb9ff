// What `compare` prints. Counted and measured figures have a table each.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/commands/compare/charts.h"
#include "sim/commands/compare/cost.h"
#include "sim/commands/compare/releases.h"
#include "sim/commands/compare/report.h"
#include "sim/commands/compare/suggest.h"
#include "sim/commands/compare/time_verdict.h"
#include "sim/report/domains.h"
#include "sim/report/lines.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

using Results = std::vector<PolicyResult>;

// Zones may have policies of their own.
uint64_t largest_capacity(const PolicyResult& result) {
  uint64_t largest = result.zones.empty() ? result.policy.capacity : 0;
  for (const ZoneResult& zone : result.zones)
    largest = std::max<uint64_t>(largest, zone.policy.capacity);
  return largest;
}

TextTable counts_table(const Results& results) {
  const bool has_rings = results.front().router.has_value();
  TextTable table{{{"policy", true},
               {"real\ncapacity"},
               {"slot\nhits"},
               {"trips"},
               {"per 1000\nobjects"},
               {"objects\nmoved"},
               {"bound"},
               {"times\nbound"},
               {"peak\ncached"}}};
  if (has_rings) table.columns.push_back({"fill\ntrips"});
  for (const PolicyResult& result : results) {
    const Counts total = result.total();
    const bool has_slot = std::ranges::any_of(result.zones, [](const ZoneResult& zone) {
      return zone.policy.slot != uzone::internal::SlotKind::none;
    });
    table.rows.push_back({result.policy.text, cell(largest_capacity(result)),
                          has_slot ? percent(total.slot_hit_rate()) : "-",
                          cell(total.trips_after_fill()), cell(total.trips_per_1000(), 2),
                          cell(total.objects_moved - total.fill_objects_moved),
                          cell(total.bound_trips_after_fill), cell(total.times_bound(), 2),
                          cell(total.peak_cached)});
    if (has_rings) table.rows.back().push_back(cell(total.fill_trips));
  }
  return table;
}

TextTable lines_table(const Results& results) {
  TextTable table{line_columns()};
  table.columns.insert(table.columns.begin(), {"policy", true});
  for (const PolicyResult& result : results) {
    std::vector<std::string>& row = table.rows.emplace_back(line_cells(result.total()));
    row.insert(row.begin(), result.policy.text);
  }
  return table;
}

TextTable failures_table(const Results& results) {
  TextTable table{{{"policy", true}, {"failed\nallocations"}, {"items\nrecovered"}}};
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

TextTable timing_table(const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  const std::string unit = timing.per_packet ? "packet" : "call";
  TextTable table{{{"policy", true},
               {"through", true},
               {"time\nratio"},
               {"interval"},
               {"outcome", true},
               {"ns per\n" + unit},
               {"cycles"},
               {"of a\ncore"},
               {timing.per_packet ? "Mpps\nceiling" : "M calls/s\nceiling"}}};
  const auto add = [&](const std::string& policy, const char* through, const TimedRow& row) {
    const PacketCost cost = cost_of(row.cpu_ns, timing, comparison.run);
    const int decimals = row.ratio.value < 3 ? 2 : 1;
    const bool is_first = table.rows.empty();
    table.rows.push_back(
        {policy, through, is_first ? "1" : cell(row.ratio.value, decimals),
         is_first ? "" : cell(row.ratio.low, decimals) + "-" + cell(row.ratio.high, decimals),
         is_first ? "" : std::string(name_of(row.ratio.outcome)), cell(cost.ns, 1),
         cell(cost.cycles, 0), percent(cost.core_share), cell(cost.mpps(), 1)});
  };
  for (size_t i = 0; i < timing.policies.size(); ++i) {
    const TimedRow& row = timing.policies[i];
    add(comparison.run.results[i].policy.text, row.why_not_deployable.empty() ? "Cache" : "model",
        row);
  }
  add(kDefaultPolicy, "Zone", timing.zone);
  return table;
}

Paragraph timing_method(const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  std::string text = fmt::format(
      "A ratio is a row's time over the first's. Costs are for allocating, touching and freeing a "
      "{}'s items, and the ceiling is what one core could do with no other work. Zone ran {} rseq. "
      "\"same\" is surely within {:g}%. The intervals hold together with {:g}% confidence, from {} "
      "in {} on {} at {:.1f} GHz, looping a window of {}.",
      timing.per_packet ? "packet" : "call", timing.zone_uses_rseq ? "with" : "without",
      100 * timing.precision, 100 * kPairedConfidence,
      plural(timing.policies.front().rounds, "round"), rounded_duration(timing.elapsed.count()),
      plural(timing.cores.size(), "pinned core"), timing.cycles_per_ns,
      plural(timing.window_calls, "call"));
  if (timing.modelled_cpus != timing.input_cpus) {
    text += fmt::format(" The window was modelled again for {}, not {}.",
                        plural(timing.modelled_cpus, "CPU"), timing.input_cpus);
  }
  for (const std::string& note : timing.notes) text += " " + note;
  for (size_t i = 0; i < timing.policies.size(); ++i) {
    const std::string& reason = timing.policies[i].why_not_deployable;
    if (reason.empty()) continue;
    text += fmt::format(" Zone and Cache cannot run {}: {}.", comparison.run.results[i].policy.text,
                        reason);
  }
  if (timing.time_to_settle)
    text += " The time ran out before every ratio was that sure. " + how_to_settle(timing);
  return {text};
}

void add_releases(Document& document, const ReleaseComparison& releases) {
  TextTable table{{{"equal", true},
               {"policy", true},
               {"real\ncapacity"},
               {"trips"},
               {"per 1000\nobjects"},
               {"objects\nmoved"}}};
  for (const auto& [equal, results] :
       {std::pair("size", &releases.equal_size), {"capacity", &releases.equal_capacity}}) {
    for (const PolicyResult& result : *results) {
      const Counts total = result.total();
      table.rows.push_back({equal, result.policy.text, cell(result.policy.capacity),
                            cell(total.trips_after_fill()), cell(total.trips_per_1000(), 2),
                            cell(total.objects_moved - total.fill_objects_moved)});
    }
  }
  document.insert(document.end(),
                  {Heading{"DPDK releases, counted at equal size and at equal capacity"}, table,
                   Paragraph{on_releases(releases)}});
}

void add_suggestion(Document& document, const Suggestion& suggestion) {
  document.emplace_back(Paragraph{on_suggestion(suggestion)});
  if (suggestion.words.empty()) return;
  std::string line;
  for (const std::string& word : suggestion.words) line += (line.empty() ? "" : " ") + word;
  document.insert(document.end(), {Heading{"Suggested options"}, Words{{line}}});
}

// Points out --preallocate, because a pool that grows only as needed hides the cost of a FIFO
// depot: it has no cold buffers to cycle through.
void add_pool_note(Document& document, const CountedRun& run) {
  const auto is_fifo = [](const PolicyResult& result) {
    return result.policy.depot == uzone::internal::DepotOrder::fifo;
  };
  if (!run.scenario.runs_cache_model()) return;
  if (!run.scenario.preallocations.empty() || std::ranges::none_of(run.results, is_fifo)) return;
  document.emplace_back(Paragraph{
      "Pools grow only as needed here. A real DPDK pool is made whole, and its ring hands out the "
      "coldest buffer: give --preallocate with your pool's size to see what that costs."});
}

}  // namespace

Document compare_document(const Comparison& comparison) {
  const CountedRun& run = comparison.run;
  const PolicyResult& first = run.results.front();
  // Policies meet the same load unless a limit makes them fail differently.
  const bool limited = !run.scenario.limits.empty();

  Document document;
  if (comparison.verdict) document.emplace_back(Facts{{{kVerdictLabel, *comparison.verdict}}});
  if (limited)
    document.insert(document.end(), {Heading{"At the limits"}, failures_table(run.results)});
  if (comparison.timing) {
    document.insert(document.end(), {Heading{"Measured on this machine"}, timing_table(comparison),
                                     ratio_chart(comparison), timing_method(comparison)});
  }
  const std::string zones =
      first.zones.size() > 1 ? fmt::format(", over {} zones", first.zones.size()) : "";
  document.insert(document.end(), {Heading{"Counted" + zones}, counts_table(run.results)});
  if (has_domains(run)) {
    TextTable table = domains_table("policy");
    for (const PolicyResult& result : run.results)
      table.rows.push_back(domains_row(result.policy.text, result.total()));
    document.insert(document.end(), {Heading{kDomainsHeading}, table});
  }
  add_notes(document, run);
  if (comparison.suggestion) add_suggestion(document, *comparison.suggestion);
  if (comparison.curves) document.emplace_back(capacity_chart(comparison));
  if (first.total().cold_lines) {
    document.insert(document.end(), {Heading{lines_heading(run)}, lines_table(run.results)});
  }
  add_pool_note(document, run);
  if (comparison.estimate) add_estimate(document, *comparison.estimate);
  if (comparison.releases) add_releases(document, *comparison.releases);

  add_assumptions(document, run);
  add_load(document, first, limited ? "Load under " + first.policy.text : "Load");
  add_occupancy_charts(document, first);
  return document;
}

}  // namespace zonesim

#include "sim/commands/replay/document.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/engine/counted/remarks.h"
#include "sim/report/domains.h"
#include "sim/report/failure.h"
#include "sim/report/lines.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

// Plain digits, as vmstat -z prints them.
Table vmstat_table(const CountedRun& run, const PolicyResult& result) {
  Table table{{{"ITEM", true}, {"SIZE"}, {"LIMIT"}, {"USED"}, {"FREE"}, {"REQ"}, {"FAIL"}}};
  if (has_domains(run)) table.columns.push_back({"XDOMAIN"});
  for (const ZoneResult& zone : result.zones) {
    const Counts& counts = zone.counts;
    table.rows.push_back({zone.name});
    for (const uint64_t value : {uint64_t{zone.item_size}, zone.limit, counts.used, counts.free,
                                 counts.allocs, counts.failures}) {
      table.rows.back().push_back(std::to_string(value));
    }
    if (has_domains(run)) table.rows.back().push_back(std::to_string(counts.cross_domain_frees));
  }
  return table;
}

Table cache_table(const PolicyResult& result) {
  const bool recovered = result.total().recovered != 0;
  Table table{{{"zone", true},
               {"slot\nhits"},
               {"trips"},
               {"per 1000\nobjects"},
               {"bound"},
               {"times\nbound"},
               {"peak\nlive"},
               {"peak\ncached"}}};
  if (result.router) table.columns.push_back({"fill\ntrips"});
  if (recovered) table.columns.push_back({"recovered"});
  for (const ZoneResult& zone : result.zones) {
    const Counts& counts = zone.counts;
    table.rows.push_back({zone.name, percent(counts.slot_hit_rate()),
                          cell(counts.trips_after_fill()), cell(counts.trips_per_1000(), 2),
                          cell(counts.bound_trips_after_fill), cell(counts.times_bound(), 2),
                          cell(counts.peak_live), cell(counts.peak_cached)});
    if (result.router) table.rows.back().push_back(cell(counts.fill_trips));
    if (recovered) table.rows.back().push_back(cell(counts.recovered));
  }
  return table;
}

Table item_table(const PolicyResult& result) {
  Table table{{{"zone", true},
               {"calls\nper trip"},
               {"objects\nper moved"},
               {"frees on\nanother CPU"},
               {"distinct\nitems"},
               {"reuse\n50% within"},
               {"reuse\n99% within"}}};
  for (const ZoneResult& zone : result.zones) {
    const Counts& counts = zone.counts;
    table.rows.push_back({zone.name, cell(counts.calls_per_trip(), 1),
                          cell(counts.objects_per_object_moved(), 1), cell(counts.remote_frees),
                          cell(counts.distinct_items), cell(counts.reuse_distance(50)),
                          cell(counts.reuse_distance(99))});
  }
  return table;
}

}  // namespace

Document replay_document(const CountedRun& run) {
  Document document;
  add_assumptions(document, run);
  for (const PolicyResult& result : run.results) {
    const PolicySpec& policy = result.policy;
    const bool varies = policy.picks_size || !policy.exceptions.empty();
    const uint32_t most = std::ranges::max(policy.parts(), {}, &PolicySpec::capacity).capacity;
    add_load(document, result, "Load under " + policy.text);
    document.insert(
        document.end(),
        {Heading{"Zones at the end, under " + policy.text}, vmstat_table(run, result),
         Heading{
             fmt::format("Caches of {}{} per CPU", varies ? "at most " : "", plural(most, "item"))},
         cache_table(result),
         Heading{"Misses (1 in N) and reuse (frees between an item's free and its next use)"},
         item_table(result)});
    if (has_domains(run)) {
      Table table = domains_table("zone");
      for (const ZoneResult& zone : result.zones)
        table.rows.push_back(domains_row(zone.name, zone.counts));
      document.insert(document.end(), {Heading{kDomainsHeading}, table});
    }
    add_lines(document, run, result);
    add_occupancy_charts(document, result);
    add_first_failure(document, result);
    if (result.cannot_start()) {
      document.emplace_back(
          Paragraph{"The router " + cannot_start_text(run.scenario, result) + "."});
    }
  }
  add_notes(document, run);
  return document;
}

}  // namespace zonesim

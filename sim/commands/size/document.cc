// What `size` prints.
#include <fmt/core.h>

#include "sim/base/units.h"
#include "sim/commands/size/report.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

using Sizes = std::vector<ZoneSize>;

Table limit_table(const PolicyResult& result, const Sizes& sizes) {
  Table table{{{"zone", true},
               {"item\nbytes"},
               {"min\nlimit"},
               {"in\nbytes"},
               {"with\nrecovery"},
               {"without\nrecovery"},
               {"worst\ncase"},
               {"in\nbytes"}}};
  for (size_t i = 0; i < sizes.size(); ++i) {
    const ZoneResult& zone = result.zones[i];
    const ZoneSize& size = sizes[i];
    const auto bytes = [&](std::optional<uint64_t> items) {
      return items ? rounded(static_cast<double>(*items) * zone.item_size, "B") : "-";
    };
    table.rows.push_back({zone.name, with_commas(zone.item_size), cell(size.min_limit),
                          bytes(size.min_limit), cell(size.with_recovery),
                          cell(size.without_recovery), cell(size.worst_case.items()),
                          bytes(size.worst_case.items())});
  }
  return table;
}

Table peak_table(const PolicyResult& result) {
  Table table{{{"zone", true}, {"peak of", true}, {"at"}}};
  if (result.router)
    table.columns.insert(table.columns.end(), {{"RX\nrings"}, {"queues"}, {"TX\nrings"}});
  table.columns.insert(table.columns.end(),
                       {{result.router ? "in\nflight" : "live"}, {"cached"}, {"total"}});
  for (const ZoneResult& zone : result.zones) {
    const auto add = [&](const char* what, const Occupancy& at) {
      std::vector<std::string> row = {zone.name, what, rounded_duration(at.time_ns)};
      if (result.router)
        row.insert(row.end(), {cell(at.rx_rings), cell(at.queues), cell(at.tx_rings)});
      row.insert(row.end(), {cell(at.in_flight), cell(at.cached), cell(at.total())});
      table.rows.push_back(row);
    };
    add("total", zone.peak);
    if (zone.at_peak_live.live() != zone.peak.live()) add("live", zone.at_peak_live);
  }
  return table;
}

Table formula_table(const PolicyResult& result, const Sizes& sizes) {
  Table table{{{"zone", true}, {"place", true}, {"formula", true}, {"items"}}};
  for (size_t i = 0; i < sizes.size(); ++i) {
    for (const WorstCase::Term& term : sizes[i].worst_case.terms)
      table.rows.push_back({result.zones[i].name, term.place, term.formula, cell(term.items)});
  }
  return table;
}

void add_setting(Document& document, const PlatformSetting& setting) {
  document.emplace_back(
      Heading{fmt::format("For {} ({}), in {}", setting.platform, setting.policy, setting.where)});
  for (const std::string& line : setting.lines) document.emplace_back(Words{{line}});
  if (!setting.note.empty()) document.emplace_back(Paragraph{setting.note});
}

}  // namespace

Document size_document(const Sizing& sizing) {
  const CountedRun& run = sizing.run;
  Document document;
  add_assumptions(document, run);
  add_load(document, run.results.front(), "Load");
  for (size_t i = 0; i < run.results.size(); ++i) {
    const PolicyResult& result = run.results[i];
    document.insert(
        document.end(),
        {Heading{fmt::format("Items needed under {}, {} recovery from other CPUs",
                             result.policy.text, result.policy.recover ? "with" : "without")},
         limit_table(result, sizing.sizes[i]), Heading{"Where they sit, with no limit"},
         peak_table(result)});
    add_occupancy_charts(document, result);
    document.insert(document.end(), {Heading{"The worst case: every place full at once"},
                                     formula_table(result, sizing.sizes[i])});
  }
  for (const PlatformSetting& setting : sizing.settings) add_setting(document, setting);

  std::string notes =
      "Nothing fails at the min limit or above it, and something fails at one less. That holds for "
      "this input alone: a short capture is no guarantee, so leave a margin. With recovery, a zone "
      "that is within a cacheful of its limit stops caching.";
  if (run.results.front().router && run.scenario.router.stack != Stack::dpdk)
    notes += " For a DPDK application, give --stack dpdk.";
  for (const std::string& caveat : run.caveats) notes += " " + caveat;
  document.emplace_back(Paragraph{notes});
  return document;
}

}  // namespace zonesim

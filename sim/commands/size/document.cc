// What `size` prints.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/size/report.h"
#include "sim/commands/size/targets.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"
#include "sim/router/drivers.h"

namespace zonesim {
namespace {

using Sizes = std::vector<ZoneSize>;

constexpr size_t kMostLeading = 4;

TextTable limit_table(const PolicyResult& result, const Sizes& sizes) {
  TextTable table{{{"zone", true},
               {"item\nbytes"},
               {"recommended\nlimit"},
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
    table.rows.push_back({zone.name, with_commas(zone.item_size), cell(size.recommended.limit()),
                          cell(size.min_limit), bytes(size.min_limit), cell(size.with_recovery),
                          cell(size.without_recovery), cell(size.worst_case.items()),
                          bytes(size.worst_case.items())});
  }
  return table;
}

TextTable peak_table(const PolicyResult& result) {
  TextTable table{{{"zone", true}, {"peak of", true}, {"at"}}};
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

TextTable formula_table(const PolicyResult& result, const Sizes& sizes) {
  TextTable table{{{"zone", true}, {"place", true}, {"formula", true}, {"items"}}};
  for (size_t i = 0; i < sizes.size(); ++i) {
    for (const WorstCase::Term& term : sizes[i].worst_case.terms)
      table.rows.push_back({result.zones[i].name, term.place, term.formula, cell(term.items)});
  }
  return table;
}

// Releases that take the same lines share them.
void add_settings(Document& document, std::span<const PlatformSetting> settings) {
  while (!settings.empty()) {
    const PlatformSetting& first = settings.front();
    std::vector<std::string> platforms;
    for (; !settings.empty() && settings.front().lines == first.lines;
         settings = settings.subspan(1))
      platforms.push_back(settings.front().platform);
    document.emplace_back(
        Heading{fmt::format("For {}, in {}", joint_name(platforms), first.where)});
    for (const std::string& line : first.lines) document.emplace_back(Words{{line}});
    if (!first.note.empty()) document.emplace_back(Paragraph{first.note});
  }
}

// The zones that have a recommendation, those that take most memory first. Of a router's several
// pools for ports or queues, which all get the same, the neediest stands for the rest.
std::vector<size_t> leading_zones(const Sizing& sizing, size_t result) {
  const Sizes& sizes = sizing.sizes[result];
  const PolicyResult& counted = sizing.run.results[result];
  std::vector<size_t> zones;
  for (size_t zone = 0; zone < sizes.size(); ++zone) {
    if (sizes[zone].recommended.limit()) zones.push_back(zone);
  }
  std::ranges::stable_sort(zones, std::greater(), [&](size_t zone) {
    return std::pair(*sizes[zone].recommended.limit() * counted.zones[zone].item_size,
                     sizes[zone].min_limit);
  });
  const RouterOptions& router = sizing.run.scenario.router;
  if (counted.router && has_socket_pools(router)) return zones;
  const bool has_pools = counted.router && pool_count(router) > 1;
  zones.resize(std::min(zones.size(), has_pools ? 1 : kMostLeading));
  return zones;
}

TextTable steps_table(const Sizing& sizing, size_t result) {
  TextTable table{{{"zone", true}, {"adds"}, {"total"}, {"for", true}}};
  for (const size_t zone : leading_zones(sizing, result)) {
    std::string name = sizing.run.results[result].zones[zone].name;
    for (const Recommendation::Step& step : sizing.sizes[result][zone].recommended.steps) {
      table.rows.push_back(
          {std::exchange(name, ""), cell(step.adds), cell(step.total), step.reason});
    }
  }
  return table;
}

void add_answer(Document& document, const Sizing& sizing) {
  const std::optional<std::string> verdict = size_verdict(sizing);
  if (!verdict) return;
  document.insert(document.end(), {Facts{{{kVerdictLabel, *verdict}}}, Heading{"Why that many"},
                                   steps_table(sizing, sizing.targets.front().result)});
  if (!sizing.cache_reason.empty()) document.emplace_back(Paragraph{sizing.cache_reason});
  add_settings(document, sizing.settings);
}

std::string what_it_covers(const Sizing& sizing, const ZoneSize& size, const std::string& whose) {
  if (!sizing.has_input()) return "That is enough with every ring and cache full at once.";
  std::vector<std::string> covered = {"full caches"};
  if (size.depots > 1) covered.emplace_back("each domain's busiest moment");
  if (sizing.run.results.front().router) {
    if (sizing.driver != kNoDriver) covered.push_back(fmt::format("{}'s rings", sizing.driver));
    if (sizing.margins.seeds > 1) covered.push_back(plural(sizing.margins.seeds, "seed"));
  }
  if (sizing.margins.headroom > 0)
    covered.push_back(fmt::format("{:g}% more load", 100 * sizing.margins.headroom));
  return fmt::format("This one run needs {}{}; the rest covers {}, and is rounded up.",
                     cell(size.min_limit), whose, list_words(covered, "and"));
}

}  // namespace

std::optional<std::string> size_verdict(const Sizing& sizing) {
  const size_t index = sizing.targets.front().result;
  const PolicyResult& result = sizing.run.results[index];
  const Sizes& sizes = sizing.sizes[index];
  const std::vector<size_t> leading = leading_zones(sizing, index);
  if (leading.empty()) return std::nullopt;

  const auto pools = std::ranges::find(sizing.targets, &kDpdk, &Target::stack);
  const auto amount = [&](size_t zone, const std::string& what) {
    const uint64_t limit = *sizes[zone].recommended.limit();
    return fmt::format("{} {} ({})", with_commas(limit), what,
                       rounded(static_cast<double>(limit) * result.zones[zone].item_size, "B"));
  };
  std::string text;
  if (result.router && has_socket_pools(sizing.run.scenario.router)) {
    std::vector<std::string> amounts;
    for (size_t zone = 0; zone < sizes.size(); ++zone) {
      if (!sizes[zone].recommended.limit()) continue;
      amounts.push_back(fmt::format("{} on socket {}", amount(zone, "mbufs"),
                                    result.zones[zone].socket.value_or(0)));
    }
    text = fmt::format("Use a pool of {}, with a cache of {}.", list_words(amounts, "and"),
                       pools->policy.size);
  } else if (result.router && pools != sizing.targets.end()) {
    text = fmt::format("Use {} of {}, with a cache of {}.",
                       sizes.size() == 1 ? "a pool" : plural(sizes.size(), "pool") + ", each",
                       amount(leading[0], "mbufs"), pools->policy.size);
  } else {
    std::vector<std::string> amounts;
    amounts.reserve(leading.size());
    for (const size_t zone : leading)
      amounts.push_back(amount(zone, "for " + result.zones[zone].name));
    text = "Allow at least " + list_words(amounts, "and") + ". ";
    if (sizes.size() > leading.size() && leading.size() == kMostLeading)
      text += "The other zones are below. ";
    text += pools != sizing.targets.end()
                ? fmt::format("Under DPDK, use a cache of {}.", pools->policy.size)
                : "FreeBSD sizes its own caches.";
  }
  const std::string whose =
      leading.size() > 1 && sizing.has_input() ? " of " + result.zones[leading[0]].name : "";
  return text + " " + what_it_covers(sizing, sizes[leading[0]], whose);
}

Document size_document(const Sizing& sizing) {
  const CountedRun& run = sizing.run;
  Document document;
  add_answer(document, sizing);
  add_assumptions(document, run);
  if (!sizing.has_input()) {
    const size_t result = sizing.targets.front().result;
    document.insert(document.end(), {Heading{"Every place full at once"},
                                     formula_table(run.results[result], sizing.sizes[result])});
    return document;
  }
  add_load(document, run.results.front(), "Load");
  for (size_t i = 0; i < run.results.size(); ++i) {
    const PolicyResult& result = run.results[i];
    const auto parts = result.policy.parts();
    const auto recovering = std::ranges::count(parts, true, &PolicySpec::recover);
    const char* const with = recovering == 0                   ? "without"
                             : recovering == std::ssize(parts) ? "with"
                                                               : "with some zones'";
    document.insert(document.end(),
                    {Heading{fmt::format("Items needed under {}, {} recovery from other CPUs",
                                         result.policy.text, with)},
                     limit_table(result, sizing.sizes[i]), Heading{"Where they sit, with no limit"},
                     peak_table(result)});
    add_occupancy_charts(document, result);
    document.insert(document.end(), {Heading{"The worst case: every place full at once"},
                                     formula_table(result, sizing.sizes[i])});
  }

  std::string notes =
      "Nothing fails at the min limit or above it, and something fails at one less. That holds for "
      "this one run alone, so deploy the recommended limit. With recovery, a zone "
      "that has run out keeps its caches small while few items are free.";
  if (run.results.front().router && run.scenario.router.platform != &kDpdk)
    notes += " For a DPDK application, give --stack dpdk.";
  for (const std::string& caveat : run.caveats) notes += " " + caveat;
  document.emplace_back(Paragraph{notes});
  return document;
}

}  // namespace zonesim

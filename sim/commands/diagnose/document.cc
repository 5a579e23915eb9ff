// The answer, then the zones behind it, then what to change.
#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/diagnose/report.h"

namespace zonesim::counters {
namespace {

using Findings = std::vector<const Finding*>;

constexpr size_t kMostExplained = 5;
constexpr size_t kRowsWanted = 12;

std::string cell(std::optional<uint64_t> value) { return value ? with_commas(*value) : "-"; }

double bytes_of(const Counters& zone) {
  return static_cast<double>(zone.live + zone.idle) *
         static_cast<double>(zone.item_size.value_or(0));
}

double share_of_limit(const Counters& zone) {
  if (zone.limit.value_or(0) == 0) return 0;
  return static_cast<double>(zone.live + zone.stranded.value_or(0)) /
         static_cast<double>(zone.limit.value_or(1));
}

// Orders the zones for the table: those in trouble first, then the fullest, then the largest.
Findings by_interest(const Diagnosis& diagnosis) {
  Findings zones = diagnosis.troubled();
  Findings others;
  for (const Finding& zone : diagnosis.zones) {
    if (zone.state < State::near_limit && zone.trend != Trend::leak) others.push_back(&zone);
  }
  std::ranges::stable_sort(others, std::ranges::greater(), [](const Finding* zone) {
    const bool holds_packets =
        zone->now.name.starts_with("mbuf") || zone->now.name.starts_with("skbuff");
    return std::tuple(zone->rings.has_value(), holds_packets, share_of_limit(zone->now),
                      bytes_of(zone->now));
  });
  for (const Finding* zone : others) {
    if (zones.size() < kRowsWanted) zones.push_back(zone);
  }
  return zones;
}

std::string evidence(const Finding& zone) {
  const Counters& now = zone.now;
  const char* const since = is_freebsd(now.source) ? "since boot" : "since the start";
  std::vector<std::string> parts;
  if (now.failures > 0)
    parts.push_back(
        fmt::format("{} failed {}", plural(now.failures.value_or(0), "allocation"), since));
  if (now.sleeps > 0)
    parts.push_back(plural(now.sleeps.value_or(0), "allocation") + " had to wait");
  if (zone.packet_failures > 0) {
    parts.push_back(fmt::format("{} from mbuf_packet failed or waited {}",
                                plural(zone.packet_failures, "allocation"), since));
  }
  if (now.limit > 0) {
    parts.push_back(
        fmt::format("{} of its {} items are live{}", with_commas(now.live), cell(now.limit),
                    now.stranded > 0 ? ", with " + cell(now.stranded) + " stranded" : ""));
  }
  return list_words(parts, "and");
}

const char* why_there_is_room(const Finding& zone) {
  const Counters& now = zone.now;
  if (zone.packet_failures == 0) {
    if (!now.has_failed()) return " It was full earlier.";
    if (zone.before && zone.before->failures == now.failures && zone.before->sleeps == now.sleeps) {
      return " None failed between the snapshots.";
    }
  }
  const bool is_at_limit = now.limit > 0 && (now.live + now.idle) * 10 / 9 >= now.limit;
  return is_at_limit && !now.stranded ? " Cached items count against the limit, so one CPU can "
                                        "fail while others hold free ones."
                                      : "";
}

std::string state_text(const Finding& zone) {
  const std::string& name = zone.now.name;
  switch (zone.state) {
    case State::exhausted:
      return fmt::format("{} is short: {}.", name, evidence(zone));
    case State::was_short:
      return fmt::format("{} has been short: {}.{}", name, evidence(zone), why_there_is_room(zone));
    case State::no_memory:
      return fmt::format("{} has been short of memory, not of its limit: {}.", name,
                         evidence(zone));
    case State::near_limit:
      return fmt::format("{} is near its limit: {}.", name, evidence(zone));
    default:
      return name + " is growing.";
  }
}

std::string holdings(const Counters& zone) {
  std::string text = with_commas(zone.live) + " live, ";
  if (zone.stranded) {
    return text + fmt::format("{} stranded in per-CPU caches and {} free.", cell(zone.stranded),
                              with_commas(zone.free()));
  }
  text += with_commas(zone.idle) + " free";
  if (zone.in_cached_packets > 0)
    text += fmt::format(" ({} of them in cached packets)", with_commas(zone.in_cached_packets));
  const char* const format = zone.source == Source::mempool ? "This summary" : name_of(zone.source);
  return text +
         fmt::format(
             ". {} cannot tell how many are stranded in per-CPU caches: it counts them as {}.",
             format, zone.source == Source::slabinfo ? "live" : "free");
}

std::string rings_text(const Counters& zone, const Rings& rings) {
  std::string text = fmt::format("The RX rings hold {} and the TX rings keep up to {}, which ",
                                 with_commas(rings.rx), with_commas(rings.tx));
  if (rings.unexplained == 0) {
    text += "explains all that is live.";
  } else {
    text += fmt::format("leaves {} live items unexplained: in queues, in sockets, or leaked.",
                        with_commas(rings.unexplained));
    if (rings.tx_full > rings.tx)
      text += fmt::format(" Full TX rings would hold {}.", with_commas(rings.tx_full));
  }
  text += fmt::format(" The caches can strand {}.", with_commas(rings.caches));
  if (zone.limit > 0 && rings.rx + rings.tx + rings.caches > zone.limit) {
    text += " Rings and caches alone can pass the limit.";
  } else if (zone.live < rings.rx * 9 / 10 && !(is_freebsd(zone.source) && zone.name == kMbufs)) {
    // A FreeBSD ring may hold bare clusters, and get their mbufs as frames arrive.
    text += " Less is live than fills the RX rings: check the flags, and that the ports are up.";
  }
  return text;
}

std::string trend_text(const Finding& zone) {
  constexpr const char* kOpenings[] = {
      "", "Neither a leak nor exhaustion. ", "The counters cannot tell leak from load. ",
      "It looks like exhaustion under load. ", "It looks like a leak. "};
  return kOpenings[static_cast<size_t>(zone.trend)] + zone.trend_reason;
}

void explain(const Diagnosis& diagnosis, const Finding& zone, Facts& facts) {
  facts.facts.push_back({"Items", zone.now.name + " has " + holdings(zone.now)});
  if (zone.rings) facts.facts.push_back({"Rings", rings_text(zone.now, *zone.rings)});
  if (zone.trend != Trend::unknown) {
    facts.facts.push_back({"Trend", trend_text(zone)});
  } else if (diagnosis.has_later) {
    facts.facts.push_back(
        {"Trend", diagnosis.went_back
                      ? "Unknown: the system was rebooted or restarted between the snapshots, or "
                        "their order is swapped."
                      : "Unknown: the snapshots have no two readings of this zone that compare."});
  }
}

TextTable zone_table(const Findings& zones, bool has_later) {
  constexpr const char* kStates[] = {"",
                                     "harmless failures",
                                     "fails with its parts",
                                     "near its limit",
                                     "no memory",
                                     "has been short",
                                     "short"};
  TextTable table{{{"zone", true}, {"size"}, {"limit"}, {"live"}, {"stranded"}, {"free"}, {"failed"}}};
  if (has_later) table.columns.push_back({"live\nbefore"});
  table.columns.push_back({"state", true});
  for (const Finding* zone : zones) {
    const Counters& now = zone->now;
    std::vector<std::string>& row = table.rows.emplace_back();
    row = {now.name,          cell(now.item_size), now.limit == 0 ? "none" : cell(now.limit),
           cell(now.live),    cell(now.stranded),  cell(now.free()),
           cell(now.failures)};
    if (has_later) row.push_back(zone->before ? cell(zone->before->live) : "-");
    const bool only_grows = zone->state == State::fine && zone->trend == Trend::leak;
    row.emplace_back(only_grows ? "growing" : kStates[static_cast<size_t>(zone->state)]);
  }
  return table;
}

BarChart fullness_chart(const Findings& zones) {
  BarChart chart{"Live and stranded items, as a share of the limit", "%", {}};
  for (const Finding* zone : zones) {
    if (zone->now.limit > 0 && chart.bars.size() < kRowsWanted)
      chart.bars.push_back({zone->now.name, 100 * share_of_limit(zone->now)});
  }
  return chart;
}

void add_advice(const Diagnosis& diagnosis, Document& document) {
  document.emplace_back(Heading{"What to change"});
  if (diagnosis.advice.empty()) document.emplace_back(Paragraph{"Nothing, by these counters."});
  std::vector<std::string> shown;  // zones may share a setting
  for (const Advice& advice : diagnosis.advice) {
    document.emplace_back(Paragraph{advice.zone + ": " + advice.text});
    for (const Advice::Setting& setting : advice.settings) {
      if (std::ranges::count(shown, setting.lines.back()) != 0) continue;
      document.emplace_back(Paragraph{setting.where + ":"});
      for (const std::string& line : setting.lines) document.emplace_back(Words{{line}});
      shown.push_back(setting.lines.back());
    }
  }
}

Facts notes(const Diagnosis& diagnosis, size_t rows) {
  Facts facts{{{"Read", list_words(diagnosis.inputs, "and then") + ": " +
                            plural(diagnosis.zones.size(), "zone")}}};
  if (rows < diagnosis.zones.size()) facts.facts[0].text += ", all of them in --csv and --json";
  const auto add_if_any = [&](auto applies, const char* label, const char* text) {
    if (std::ranges::any_of(diagnosis.zones, applies)) facts.facts.push_back({label, text});
  };
  if (!diagnosis.router.empty()) facts.facts.push_back({"Router", diagnosis.router});
  add_if_any([](const Finding& zone) { return zone.state == State::harmless; }, "Harmless",
             "Failures of UMA's buckets and vmem's tags lose nothing: the kernel does without, or "
             "tries again.");
  add_if_any(
      [](const Finding& zone) {
        return zone.now.in_cached_packets > 0 && zone.now.source == Source::vmstat;
      },
      "Packets",
      "A packet cached in mbuf_packet holds an mbuf and a cluster, which count here as free, "
      "though vmstat -z shows the cluster as USED. A live packet's mbuf counts as live.");
  if (diagnosis.troubled().empty()) return facts;
  if (diagnosis.router.empty()) {
    add_if_any(
        [](const Finding& zone) { return zone.now.source != Source::slabinfo; }, "Rings",
        "Give --cpus, --ports, --rx-ring, --tx-ring and --driver to see how much they explain.");
  }
  if (!diagnosis.has_later) {
    facts.facts.push_back({"Leak?",
                           "Give a later snapshot too. One alone cannot tell a leak from load, or "
                           "when an allocation failed."});
  }
  return facts;
}

}  // namespace

std::string verdict_text(const Diagnosis& diagnosis) {
  const Findings troubled = diagnosis.troubled();
  std::string text;
  if (troubled.empty() || !is_short(troubled[0]->state)) {
    text = "No zone is short.";
    const auto all = [&](auto holds) { return std::ranges::all_of(diagnosis.zones, holds); };
    if (all([](const Finding& zone) { return zone.now.source == Source::slabinfo; })) {
      text =
          "No zone is short as far as /proc/slabinfo can tell: it has no limits and counts no "
          "failures.";
    } else if (all([](const Finding& zone) { return !zone.now.failures; })) {
      text += " These counters do not include failures, so an earlier shortage would not show.";
    }
    if (troubled.empty()) return text;
    text += ' ';
  }
  text += state_text(*troubled[0]);
  std::vector<std::string> others;
  size_t more = 0;
  for (const Finding* zone : std::span(troubled).subspan(1)) {
    if (!is_short(zone->state)) continue;
    if (others.size() < kMostExplained) {
      others.push_back(zone->now.name);
    } else {
      ++more;
    }
  }
  if (more > 0) others.push_back(with_commas(more) + " more");
  return others.empty() ? text : text + " Also short: " + list_words(others, "and") + ".";
}

Document diagnosis_document(const Diagnosis& diagnosis) {
  const Findings zones = by_interest(diagnosis);
  const size_t troubled = diagnosis.troubled().size();
  Facts answer{{{kVerdictLabel, verdict_text(diagnosis)}}};
  explain(diagnosis, *zones[0], answer);
  Document document = {answer};
  for (size_t i = 1; i < std::min(zones.size(), kMostExplained); ++i) {
    if (i >= troubled && !zones[i]->rings) break;
    Facts facts;
    if (i < troubled) facts.facts.push_back({"Also", state_text(*zones[i])});
    explain(diagnosis, *zones[i], facts);
    document.emplace_back(facts);
  }
  document.emplace_back(zone_table(zones, diagnosis.has_later));
  if (const BarChart chart = fullness_chart(zones); !chart.bars.empty())
    document.emplace_back(chart);
  add_advice(diagnosis, document);
  document.emplace_back(notes(diagnosis, zones.size()));
  return document;
}

}  // namespace zonesim::counters

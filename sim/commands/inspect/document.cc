// What `inspect` prints.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/inspect/report.h"
#include "sim/report/trace.h"

namespace zonesim {
namespace {

void add_time(Facts& facts, const InputSummary& input) {
  facts.facts.push_back({"Duration", rounded_duration(input.duration_ns)});
  const TimeAnomalies& time = input.time;
  if (time.jumps > 0)
    facts.facts.back().text += ", with " + plural(time.jumps, "jump") + " of over a day";
  if (time.merged > 0) {
    facts.facts.push_back({"Merged", plural(time.merged, "frame") + " written out of order"});
  }
  if (time.strays > 0) facts.facts.push_back({"Replaced", plural(time.strays, "stray timestamp")});
  if (time.clamped + time.rebased + time.spaced + time.shortened == 0) return;
  facts.facts.push_back(
      {"Timestamps", fmt::format("{} clamped, {} rebased, {} spaced, {} shortened",
                                 with_commas(time.clamped), with_commas(time.rebased),
                                 with_commas(time.spaced), with_commas(time.shortened))});
}

Document of_trace(const InputSummary& input) {
  Facts facts{{{"Input", input.name}, {"Format", input.format + " allocation trace"}}};
  add_calls(facts, input.trace);
  add_time(facts, input);
  Document document = {facts};
  add_zones(document, input.trace);
  return document;
}

// How what is played differs from what the file holds.
void add_changes(Facts& facts, const TrafficSummary& traffic) {
  std::vector<std::string> opened;
  opened.reserve(traffic.opened.size());
  for (const auto& [kind, frames] : traffic.opened) {
    opened.push_back(fmt::format("{} ({})", kind, plural(frames, "frame")));
  }
  if (!opened.empty()) {
    facts.facts.push_back({"Opened", list_words(opened, "and") + "; --tunnels none opens nothing"});
  }
  const auto add = [&](const char* label, uint64_t count, const char* noun,
                       const std::string& rest) {
    if (count > 0) facts.facts.push_back({label, plural(count, noun) + rest});
  };
  add("Filtered out", traffic.filtered, "frame", "");
  add("Not opened", traffic.vpn_frames, "frame",
      " of subscribers' own VPNs; --tunnels all opens them");
  add("Reassembled", traffic.joined_fragments, "later fragment", " of mirrored frames");
  add("Seen twice", traffic.duplicates, "frame", " not played; --duplicates keep plays them");
  add("Offloaded", traffic.offloaded, "frame",
      traffic.added_segments == 0
          ? ", played whole; --mtu splits them"
          : ", split into " + plural(traffic.offloaded + traffic.added_segments, "packet"));
  add("Lost", traffic.lost, "packet", " that the capture dropped");
}

Document of_traffic(const InputSummary& input) {
  const TrafficSummary& traffic = input.traffic;
  Facts facts{{{"Input", input.name}, {"Format", input.format}}};
  if (input.files > 1) facts.facts.push_back({"Files", with_commas(input.files)});
  if (!traffic.link_types.empty())
    facts.facts.push_back({"Link types", list_words(traffic.link_types, "and")});
  facts.facts.push_back({"Packets", with_commas(traffic.packets)});
  facts.facts.push_back({"Wire bytes", with_commas(traffic.wire_bytes)});
  add_changes(facts, traffic);
  if (traffic.packets == 0) return {facts};

  add_time(facts, input);
  facts.facts.push_back({"Subscribers", with_commas(traffic.subscribers)});
  facts.facts.push_back({"Direction", fmt::format("{} down, {} up: {}", with_commas(traffic.down),
                                                  with_commas(traffic.up), traffic.direction)});
  const Table kinds{{{"kind", true}, {"frames"}},
                    {{"PPPoE discovery", with_commas(traffic.pppoe_discovery)},
                     {"PPPoE session", with_commas(traffic.pppoe_session)},
                     {"IP outside PPPoE", with_commas(traffic.plain_ip)},
                     {"other", with_commas(traffic.other)},
                     {"undecoded", with_commas(traffic.undecoded)}}};
  return {facts, Heading{"Frames"}, kinds};
}

double percent_of(uint64_t packets, const TrafficProfile& profile) {
  return 100 * static_cast<double>(packets) / static_cast<double>(profile.packets);
}

std::string share(uint64_t packets, const TrafficProfile& profile) {
  return fmt::format("{:.1f}%", percent_of(packets, profile));
}

void add_rates(Document& document, const TrafficProfile& profile) {
  Table rates{{{"over", true}, {"packets"}, {"bits"}}};
  const auto add = [&](const char* label, const std::optional<PeakRate>& rate) {
    if (rate) rates.rows.push_back({label, rounded(rate->pps, "pps"), rounded(rate->bps, "bit/s")});
  };
  add("the whole input", profile.mean);
  add("the peak second", profile.peak_1s);
  add("the peak millisecond", profile.peak_1ms);
  if (!rates.rows.empty()) document.insert(document.end(), {Heading{"Rate"}, rates});
}

void add_sizes(Document& document, const TrafficProfile& profile, bool charts) {
  Table sizes{{{"bytes", true}, {"frames"}, {"share"}}};
  BarChart chart{"Frames by wire length in bytes", "%", {}};
  for (const auto& [from, to, packets] : profile.sizes) {
    if (to < profile.smallest || from > profile.largest) continue;
    const std::string label =
        from == 0 ? "up to " + with_commas(to) : with_commas(from) + " to " + with_commas(to);
    sizes.rows.push_back({label, with_commas(packets), share(packets, profile)});
    chart.bars.push_back({label, percent_of(packets, profile)});
  }
  const Heading heading{
      fmt::format("Frame sizes: {} to {} bytes, mean {}", with_commas(profile.smallest),
                  with_commas(profile.largest),
                  with_commas((profile.wire_bytes + profile.packets / 2) / profile.packets))};
  document.insert(document.end(), {heading, sizes});
  if (charts) document.emplace_back(chart);
}

void add_steering(Document& document, const TrafficProfile& profile, bool charts) {
  Table shares{{{"CPU"}}};
  BarChart chart{"The busiest CPU's share of packets, by steering", "%", {}};
  for (const char* steering : TrafficProfile::kSteerings) {
    shares.columns.push_back({steering});
    chart.bars.push_back({steering, 0});
  }
  for (size_t cpu = 0; cpu < profile.cpus.size(); ++cpu) {
    std::vector<std::string>& row = shares.rows.emplace_back(1, std::to_string(cpu));
    for (size_t i = 0; i < chart.bars.size(); ++i) {
      row.push_back(share(profile.cpus[cpu][i], profile));
      chart.bars[i].value =
          std::max(chart.bars[i].value, percent_of(profile.cpus[cpu][i], profile));
    }
  }
  const Heading heading{fmt::format("Share of packets by steering, with --cpus {} --seed {}",
                                    profile.cpus.size(), profile.seed)};
  document.insert(document.end(), {heading, shares});
  if (charts) document.emplace_back(chart);
}

}  // namespace

Document inspect_document(const InputSummary& input, const TrafficProfile& profile, bool charts) {
  if (input.kind == InputKind::trace) return of_trace(input);
  Document document = of_traffic(input);
  if (profile.packets == 0) return document;
  if (profile.scaled) {
    document.emplace_back(Paragraph{"What follows is after scaling, which gives " +
                                    plural(profile.packets, "packet") + "."});
  }
  add_rates(document, profile);
  add_sizes(document, profile, charts);
  add_steering(document, profile, charts);
  return document;
}

}  // namespace zonesim

// The rules for time, subscriber and direction.
#include <criterion/criterion.h>

#include "tests/sim/support/reading.h"

namespace zonesim {
namespace {

using namespace fixtures;
using Times = std::vector<uint64_t>;

// Each frame takes 1,000 ns on a 10 Gb/s wire.
Reading read_times(const Times& timestamps) {
  const Pcapng ng;
  std::string file = ng.section() + ng.interface(1, 0, ng.option(9, "\x09"));
  for (const uint64_t ns : timestamps) file += ng.packet(0, {ns, session_frame(1, true, 1226)});
  return read_bytes(file);
}

std::string directions(const Reading& reading) {
  std::string letters;
  for (const Packet& packet : reading.packets) {
    letters += packet.direction == Direction::up ? 'u' : 'd';
  }
  return letters;
}

bool decided(const Reading& reading, const char* words) {
  return reading.summary.traffic.direction.find(words) != std::string::npos;
}

std::string lcp(uint64_t from, uint64_t to, uint16_t session, size_t bytes = 8) {
  return ethernet(from, to, pppoe_session(session, typed(0xc021, std::string(bytes, 0))));
}

Test(time, small_steps_back_are_clamped_and_large_ones_rebase) {
  const Reading clamped = read_times({5'000'000, 7'000'000, 6'000'001, 7'000'500});
  cr_expect(clamped.times() == Times({0, 2'000'000, 2'000'000, 2'000'500}));
  cr_expect(clamped.summary.time.clamped == 1 && clamped.summary.time.rebased == 0);
  const Reading rebased = read_times({5'000'000, 7'000'000, 4'000'000, 5'000'500});
  cr_expect(rebased.times() == Times({0, 2'000'000, 2'000'000, 3'000'500}));
  cr_expect(rebased.summary.time.rebased == 1 && rebased.warns("rebased"));
}

Test(time, equal_timestamps_are_spaced_without_shifting_the_rest) {
  const Reading reading = read_times({100, 100, 100, 600, 10'100});
  cr_expect(reading.times() == Times({0, 166, 333, 500, 10'000}));
  cr_expect(reading.summary.time.spaced == 2);
  cr_expect(read_times({100, 100, 100, 10'100}).times() == Times({0, 1000, 2000, 10'000}));
}

// Ten times the port's rate, with a tie at every place in a batch.
Test(time, a_tie_at_high_load_delays_no_later_frame) {
  Times stamps, expected;
  for (uint64_t i = 0; i < 7001; ++i) {
    stamps.push_back(100 * (i % 7 == 6 ? i - 1 : i));
    expected.push_back(100 * i);
  }
  const Reading reading = read_times(stamps);
  cr_expect(reading.times() == expected && reading.summary.time.spaced == 1000);
}

Test(time, a_run_of_ties_too_long_to_take_back_is_waited_for) {
  Times stamps(5000, 0);
  stamps.insert(stamps.end(), {10, 20, 9'000'000});
  const Times times = read_times(stamps).times();
  cr_expect(Times(times.end() - 4, times.end()) ==
            Times({4'999'000, 4'999'000, 4'999'000, 9'000'000}));
}

Test(time, idle_years_are_kept_but_centuries_are_not) {
  constexpr uint64_t kDay = 86'400'000'000'000, kYear = 365 * kDay;
  const Reading reading = read_times({0, 50 * kYear, 250 * kYear, 250 * kYear + 5, ~uint64_t{0}});
  const uint64_t after = 50 * kYear + kDay;
  cr_expect(reading.times() == Times({0, 50 * kYear, after, after + 5, after + 1005}));
  cr_expect(reading.summary.time.shortened == 1 && reading.summary.time.jumps == 2);
  cr_expect(reading.warns("over a day") && reading.warns("overflow"));
}

Test(subscriber, is_a_session_at_a_concentrator_whatever_the_vlans) {
  const std::string down = session_frame(7, false);
  const Reading reading =
      read_frames({session_frame(7, true), down,
                   ethernet(kConcentrator, kClient, vlan(0x8100, 9, down.substr(12))),
                   session_frame(8, true), ethernet(0x0600, 0x0602, down.substr(12))});
  const std::vector<Packet>& p = reading.packets;
  cr_expect(p[0].subscriber == p[1].subscriber && p[1].subscriber == p[2].subscriber);
  cr_expect(p[0].flow_hash == p[1].flow_hash && p[0].flow_hash != p[3].flow_hash);
  cr_expect(reading.summary.traffic.subscribers == 3 && directions(reading) == "uddud");
}

Test(subscriber, survives_zeroed_mac_addresses) {
  const Reading reading = read_frames({ethernet(0, 2, session_frame(7, true).substr(12)),
                                       ethernet(0, 4, session_frame(7, false).substr(12))});
  cr_expect(reading.summary.traffic.subscribers == 1 && directions(reading) == "ud");
}

Test(subscriber, without_pppoe_is_the_clients_address) {
  const auto v4 = [](uint32_t from, uint32_t to, const std::string& ports) {
    return ethernet(2, 4, typed(0x0800, ipv4(from, to, ports)));
  };
  const auto v6 = [](uint16_t from, uint16_t to, const std::string& ports) {
    return ethernet(2, 4, typed(0x86dd, ipv6(from, to, ports)));
  };
  const Reading reading = read_frames(
      {v4(0x08080808, 0xc0a80001, udp(9999, 80)), v4(0xc0a80001, 0x01010101, udp(1, 2)),
       v6(1, 2, udp(443, 50000)), v6(2, 3, udp(53, 53)), v4(0xc0a80001, 0xe0000001, udp(1, 2)),
       ethernet(2, kBroadcast, typed(0x0806, std::string(28, 0)))});
  const std::vector<Packet>& p = reading.packets;
  cr_expect(directions(reading).starts_with("dudu") && reading.summary.traffic.subscribers == 2);
  cr_expect(p[0].subscriber == p[1].subscriber && p[2].subscriber == p[3].subscriber);
  cr_expect(p[3].kind == PacketKind::data && !p[3].pppoe);
  cr_expect(p[4].kind == PacketKind::control && p[5].kind == PacketKind::control);
  cr_expect(reading.summary.traffic.plain_ip == 5 && reading.summary.traffic.other == 1);
}

Test(direction, discovery_names_the_concentrator_even_for_earlier_frames) {
  const Reading reading = read_frames(
      {lcp(kClient, kConcentrator, 4, 900),
       ethernet(kClient, kBroadcast, pppoe_discovery(kPadi, 0)),
       ethernet(kConcentrator, kClient, pppoe_discovery(kPado, 0)),
       ethernet(kClient, kConcentrator, pppoe_discovery(kPadr, 0)),
       ethernet(kConcentrator, kClient, pppoe_discovery(kPads, 0)),
       ethernet(kConcentrator, kClient, pppoe_discovery(kPads, 5)), session_frame(5, true),
       ethernet(kClient, kConcentrator, pppoe_discovery(kPadt, 5))});
  const std::vector<Packet>& p = reading.packets;
  cr_expect(directions(reading) == "uududduu" && decided(reading, "discovery (8 frames)"));
  cr_expect(p[0].kind == PacketKind::control && p[4].kind == PacketKind::control);
  cr_expect(p[5].kind == PacketKind::session_start && p[7].kind == PacketKind::session_end);
  cr_expect(p[1].subscriber == kNoSubscriber && p[4].subscriber == kNoSubscriber);
  cr_expect(p[5].subscriber == p[6].subscriber && p[6].subscriber == p[7].subscriber);
}

Test(direction, the_guess_is_the_station_with_most_sessions) {
  const Reading reading = read_frames(
      {lcp(2, kConcentrator, 1, 900), lcp(4, kConcentrator, 2, 900), lcp(kConcentrator, 2, 1)});
  cr_expect(directions(reading) == "uud" && decided(reading, "guessed"));
}

Test(direction, flags_beat_the_guess_and_an_access_mac_beats_flags) {
  const Pcapng ng;
  const auto flags = [&](uint32_t bits) { return ng.option(2, number(bits, 4, ng.order)); };
  const std::string file = ng.section() + ng.interface(1) +
                           ng.packet(0, {1, session_frame(1, false)}, flags(1)) +
                           ng.packet(0, {2, session_frame(1, true)}, flags(2));
  cr_expect(directions(read_bytes(file)) == "ud" && decided(read_bytes(file), "flags"));
  InputOptions options;
  options.access_macs = {kConcentrator};
  cr_expect(directions(read_bytes(file, options)) == "du");
  cr_expect(read_bytes(file, options).summary.warnings.empty());
  options.access_macs = {0x0600};
  cr_expect(read_bytes(file, options).warns("--access-mac"));
}

Test(direction, mac_addresses_are_read_in_three_spellings) {
  for (const char* text : {"02:1b:00:00:ff:AA", "02-1b-00-00-ff-aa", "021b.0000.ffaa"}) {
    cr_expect(parse_mac(text) == MacAddress{0x021b0000ffaa}, "%s", text);
  }
  for (const char* text : {"", "02:1b:00:00:ff", "02:1b:00-00:ff:aa", "02:1b:00:00:ff:ag"}) {
    cr_expect(!parse_mac(text), "%s", text);
  }
  cr_expect(format_mac(0x021b0000ffaa) == "02:1b:00:00:ff:aa");
}

}  // namespace
}  // namespace zonesim

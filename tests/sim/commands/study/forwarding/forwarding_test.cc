// The frames that the loop sends, read by a decoder that shares no code with it.
#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <net/ethernet.h>
#include <netinet/ip.h>

#include <cstdlib>
#include <map>
#include <set>

#include "sim/commands/study/forwarding/timing.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::forwarding {
namespace {

struct [[gnu::packed]] Headers {
  ether_header ethernet;
  uint8_t version_and_type;
  uint8_t code;
  uint16_t session;
  uint16_t length;
  uint16_t protocol;
  iphdr ip;
};

Headers decode(const WireFrame& frame) {
  Headers headers;
  cr_assert_geq(frame.size(), sizeof headers);
  std::memcpy(&headers, frame.data(), sizeof headers);
  return headers;
}

// A right header's words add up to a multiple of 65535.
unsigned header_remainder(const WireFrame& frame) {
  unsigned sum = 0;
  for (size_t at = 22; at < 42; at += 2) sum += frame[at] * 256 + frame[at + 1];
  return sum % 65535;
}

void mend_checksum(WireFrame& frame) {
  frame[32] = frame[33] = 0;
  const unsigned missing = 65535 - header_remainder(frame);
  frame[32] = missing / 256;
  frame[33] = missing % 256;
}

void check_forwarded(const WireFrame& in, const WireFrame& out) {
  const Headers before = decode(in);
  const Headers after = decode(out);
  const unsigned subscriber = ntohl(before.ip.daddr) - ntohl(inet_addr("10.0.0.0"));
  const uint8_t mac[] = {2, 0, 0, 0, uint8_t(subscriber / 256), uint8_t(subscriber % 256)};
  cr_assert_eq(out.size(), in.size());
  cr_assert_arr_eq(after.ethernet.ether_dhost, mac, 6);
  cr_assert_arr_eq(after.ethernet.ether_shost, before.ethernet.ether_dhost, 6);
  cr_assert_eq(ntohs(after.ethernet.ether_type), ETH_P_PPP_SES);
  cr_assert(after.version_and_type == 0x11 && after.code == 0 && ntohs(after.protocol) == 0x21);
  cr_assert_eq(ntohs(after.session), subscriber);
  cr_assert_neq(after.session, before.session);
  cr_assert_eq(ntohs(after.length), out.size() - 20);
  cr_assert_eq(ntohs(after.ip.tot_len), out.size() - 22);
  cr_assert_eq(after.ip.ttl, before.ip.ttl - 1);
  cr_assert_eq(header_remainder(out), 0);
  cr_assert_arr_eq(&out[22], &in[22], 8);  // up to the TTL
  cr_assert_eq(after.ip.protocol, before.ip.protocol);
  cr_assert_arr_eq(&out[34], &in[34], in.size() - 34);  // from the addresses on
}

// Items of the exact size from malloc, where a sanitizer sees them, until the budget runs out.
struct HeapPort {
  void* alloc() {
    if (budget == 0) return nullptr;
    --budget;
    return *live.insert(std::memset(std::malloc(bytes), 0xa5, bytes)).first;
  }
  void free(void* item) {
    cr_assert_eq(live.erase(item), 1);
    std::free(item);
  }
  bool alloc_bulk(std::span<void*> items) {
    if (budget < items.size()) return false;
    for (void*& item : items) item = alloc();
    return true;
  }
  void free_bulk(std::span<void*> items) {
    for (void* item : items) free(item);
  }

  size_t bytes;
  size_t budget = SIZE_MAX;
  std::set<void*> live = {};
};

struct Router {
  template <Calls kCalls = Calls::single>
  bool forward(std::span<const WireFrame> frames, size_t burst = 1) {
    const RcuThread registered;
    sent.clear();
    const bool served =
        Forwarder<Ports<HeapPort>, kCalls>(ports, sessions, burst, &sent).forward(frames);
    cr_assert(ports.mbufs.live.empty() && ports.clusters.live.empty() && ports.items.live.empty());
    return served;
  }

  Sessions sessions;
  Ports<HeapPort> ports{{256}, {2048}, {72}};
  std::vector<WireFrame> sent;
};

Test(forwarding, sends_every_frame_on_its_destinations_session) {
  Router router;
  for (const FrameSizes sizes : {FrameSizes::small, FrameSizes::mixed, FrameSizes::full}) {
    const std::vector<WireFrame> frames = make_traffic(sizes);
    for (const size_t burst : {1, 7, 64}) {
      cr_assert(burst == 1 ? router.forward(frames) : router.forward<Calls::bulk>(frames, burst));
      cr_assert_eq(router.sent.size(), frames.size());
      for (size_t at = 0; at < frames.size(); ++at) check_forwarded(frames[at], router.sent[at]);
    }
  }
}

Test(forwarding, mixes_sizes_as_stated) {
  std::map<size_t, size_t> seen;
  for (const WireFrame& frame : make_traffic(FrameSizes::mixed)) ++seen[frame.size()];
  cr_assert(seen == (std::map<size_t, size_t>{{64, 7 * 32}, {594, 4 * 32}, {1514, 32}}));
}

Test(forwarding, updates_every_checksum) {
  Router router;
  std::vector<WireFrame> frames(65536, make_traffic(FrameSizes::small)[0]);
  for (size_t id = 0; id < frames.size(); ++id) {
    frames[id][26] = id / 256;
    frames[id][27] = id % 256;
    mend_checksum(frames[id]);
  }
  cr_assert(router.forward(frames));
  cr_assert_eq(router.sent.size(), frames.size());
  cr_assert(std::ranges::all_of(router.sent, [](auto& out) { return header_remainder(out) == 0; }));
}

Test(forwarding, drops_bad_frames) {
  const WireFrame good = make_traffic(FrameSizes::small)[0];
  std::vector<WireFrame> bad;
  // The MACs, type, version, code, session, lengths, protocol, IP version and lengths, TTL, route.
  const std::pair<size_t, uint8_t> changes[] = {
      {0, 4},     {6, 4},   {13, 0x63}, {14, 0x21}, {15, 9},    {16, 0x7f},
      {18, 1},    {19, 1},  {19, 9},    {21, 0},    {22, 0x65}, {22, 0x44},
      {22, 0x4f}, {25, 19}, {25, 43},   {30, 1},    {30, 0},    {38, 11}};
  for (const auto& [at, value] : changes) {
    bad.push_back(good);
    bad.back()[at] = value;
    mend_checksum(bad.back());
  }
  bad.push_back(good);
  bad.back()[33] ^= 1;
  for (size_t bytes = 0; bytes < good.size(); ++bytes) bad.emplace_back(&good[0], &good[bytes]);
  bad.emplace_back(good).resize(2047);
  bad.push_back(good);

  Router router;
  cr_assert(router.forward(bad));
  cr_assert_eq(router.sent.size(), 1);
  check_forwarded(good, router.sent[0]);
}

Test(forwarding, frees_everything_when_a_zone_runs_out) {
  const std::vector<WireFrame> frames = make_traffic(FrameSizes::small);
  using HeapPorts = Ports<HeapPort>;
  for (const auto zone : {&HeapPorts::mbufs, &HeapPorts::clusters, &HeapPorts::items}) {
    Router router;
    (router.ports.*zone).budget = 11;
    cr_assert_not(router.forward(frames, 8));
    (router.ports.*zone).budget = 10;
    cr_assert_not(router.forward<Calls::bulk>(frames, 8));
  }
}

Test(sessions, an_ended_session_is_gone_but_outlasts_its_readers) {
  Sessions sessions;
  const RcuThread registered;
  {
    const ReadSection reading;
    const Session* const held = sessions.with_id(1);
    cr_assert(sessions.churn(0));
    cr_assert(sessions.with_id(1) == nullptr && sessions.with_address(0x0a000001) == nullptr);
    cr_assert_eq(sessions.zone().stats().deferred, 1);
    cr_assert(sessions.churn(0));
    cr_assert(sessions.with_id(1) != nullptr && sessions.with_id(1) != held);
    cr_assert_eq(held->id, 1);
  }
  sessions.zone().barrier();
  cr_assert_eq(sessions.zone().stats().used, 1023);
}

Test(sessions, come_and_go_on_two_lanes_while_both_forward) {
  Sessions sessions;
  const std::vector<WireFrame> frames = make_traffic(FrameSizes::small);
  std::array<Ports<HeapPort>, 2> ports = {{{{256}, {2048}, {72}}, {{256}, {2048}, {72}}}};
  const std::vector<int> cores = cores_to_time_on();
  run_lanes(std::array{cores.front(), cores.back()}, 1500,
            forwarding_work<Calls::single>(std::span<Ports<HeapPort>>(ports), sessions,
                                           std::span(frames).first(8), 4));
  const RcuThread registered;
  sessions.zone().barrier();
  cr_assert_eq(sessions.zone().stats().used, 1022);
}

}  // namespace
}  // namespace zonesim::forwarding

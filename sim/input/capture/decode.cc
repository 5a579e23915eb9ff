// One function a protocol, each handing its payload to the next; and the table of link types.
#include "sim/input/capture/decode.h"

#include <array>
#include <memory>
#include <span>

#include "sim/base/random.h"
#include "sim/input/io/bytes.h"

namespace zonesim {
namespace {

using Bytes = std::span<const uint8_t>;

// PPPoE keeps its class whatever it carries.
void classify(Headers& headers, FrameClass frame_class) {
  if (headers.frame_class == FrameClass::undecoded) headers.frame_class = frame_class;
}

void transport(uint8_t protocol, Bytes bytes, Headers& headers) {
  constexpr uint8_t kTcp = 6, kUdp = 17, kSctp = 132;
  // A table, because a branch between TCP and UDP cannot be predicted.
  static constexpr auto kHasPorts = [] {
    std::array<bool, 256> table{};
    table[kTcp] = table[kUdp] = table[kSctp] = true;
    return table;
  }();
  if (bytes.size() < 4 || !kHasPorts[protocol]) [[unlikely]]
    return;
  headers.source.port = big16(&bytes[0]);
  headers.destination.port = big16(&bytes[2]);
}

void ipv4_address(const uint8_t* bytes, Endpoint& endpoint) {
  endpoint.address = big32(bytes);
  endpoint.is_ipv4 = true;
}

void ipv4(Bytes bytes, Headers& headers) {
  classify(headers, FrameClass::plain_ip);
  if (bytes.size() < 20 || bytes[0] >> 4 != 4) [[unlikely]]
    return;
  headers.has_ip = headers.is_data = true;
  headers.ip_bytes = bytes.size();
  ipv4_address(&bytes[12], headers.source);
  ipv4_address(&bytes[16], headers.destination);
  headers.multicast |= bytes[16] >= 224;
  // Only a first fragment has ports, and all of a datagram should hash alike.
  const bool fragment = (big16(&bytes[6]) & 0x3fff) != 0;
  const size_t length = size_t{bytes[0] & 0xfU} * 4;
  if (!fragment && length >= 20 && length <= bytes.size()) [[likely]] {
    transport(bytes[9], bytes.subspan(length), headers);
  }
}

void ipv6_address(const uint8_t* bytes, Endpoint& endpoint) {
  endpoint.address = mix(big64(bytes) + 1) ^ big64(bytes + 8);
  // fc00::/7 and fe80::/10.
  endpoint.is_private_ipv6 = bytes[0] >> 1 == 0x7e || big16(bytes) >> 6 == 0x3fa;
}

void ipv6(Bytes bytes, Headers& headers) {
  constexpr uint8_t kHopByHop = 0, kRouting = 43, kDestinationOptions = 60;
  classify(headers, FrameClass::plain_ip);
  if (bytes.size() < 40 || bytes[0] >> 4 != 6) return;
  headers.has_ip = headers.is_data = true;
  headers.ip_bytes = bytes.size();
  ipv6_address(&bytes[8], headers.source);
  ipv6_address(&bytes[24], headers.destination);
  headers.multicast |= bytes[24] == 0xff;
  uint8_t next = bytes[6];
  size_t at = 40;
  while (next == kHopByHop || next == kRouting || next == kDestinationOptions) {
    if (at + 2 > bytes.size()) return;
    next = bytes[at];
    at += (size_t{bytes[at + 1]} + 1) * 8;
  }
  if (at <= bytes.size()) transport(next, bytes.subspan(at), headers);
}

void raw_ip(Bytes bytes, Headers& headers) {
  if (bytes.empty()) return;
  if (bytes[0] >> 4 == 4) return ipv4(bytes, headers);
  if (bytes[0] >> 4 == 6) return ipv6(bytes, headers);
  classify(headers, FrameClass::other);
}

void mpls(Bytes bytes, Headers& headers) {
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) {
    const bool bottom_of_stack = (bytes[at + 2] & 1) != 0;
    if (bottom_of_stack) return raw_ip(bytes.subspan(at + 4), headers);
  }
}

void ppp(Bytes bytes, Headers& headers) {
  if (bytes.size() >= 2 && big16(&bytes[0]) == 0x0021) [[likely]] {
    headers.is_data = true;
    return ipv4(bytes.subspan(2), headers);
  }
  if (bytes.size() >= 2 && big16(&bytes[0]) == 0xff03) bytes = bytes.subspan(2);  // HDLC framing
  if (bytes.empty() || (bytes.size() == 1 && bytes[0] == 0xff)) return;           // or half of it
  const size_t length = (bytes[0] & 1) != 0 ? 1 : 2;  // an odd byte is a compressed protocol field
  if (bytes.size() < length) return;
  const uint16_t protocol = length == 1 ? bytes[0] : big16(&bytes[0]);
  headers.is_data = protocol < 0x8000;  // compressed and multilink frames too
  switch (protocol) {
    case 0x0021:
      return ipv4(bytes.subspan(length), headers);
    case 0x0057:
      return ipv6(bytes.subspan(length), headers);
    case 0x0281:
      return mpls(bytes.subspan(length), headers);
    default:
      return classify(headers, FrameClass::other);
  }
}

void pppoe(FrameClass stage, Bytes bytes, Headers& headers) {
  headers.frame_class = stage;
  if (bytes.size() < 6) [[unlikely]]
    return;
  headers.code = PppoeCode{bytes[1]};
  headers.session_id = big16(&bytes[2]);
  if (stage == FrameClass::pppoe_session) {
    headers.has_session = true;
    return ppp(bytes.subspan(6), headers);
  }
  // A PADS with session 0 is a refusal.
  headers.has_session = headers.session_id != 0 &&
                        (headers.code == PppoeCode::pads || headers.code == PppoeCode::padt);
}

void ethertype(uint16_t type, Bytes bytes, Headers& headers) {
  while (type == 0x8100 || type == 0x88a8 || type == 0x9100) {
    if (bytes.size() < 4) return;
    type = big16(&bytes[2]);
    bytes = bytes.subspan(4);
  }
  if (type == 0x8864) [[likely]]
    return pppoe(FrameClass::pppoe_session, bytes, headers);
  if (type == 0x0800) return ipv4(bytes, headers);
  if (type == 0x86dd) return ipv6(bytes, headers);
  if (type == 0x8863) return pppoe(FrameClass::pppoe_discovery, bytes, headers);
  if (type == 0x8847 || type == 0x8848) return mpls(bytes, headers);
  classify(headers, FrameClass::other);
}

void ethernet(Bytes bytes, Headers& headers) {
  if (bytes.size() < 14) [[unlikely]]
    return;
  headers.destination.mac = big64(&bytes[0]) >> 16;
  headers.source.mac = big64(&bytes[6]) >> 16;
  headers.multicast = (bytes[0] & 1) != 0;
  ethertype(big16(&bytes[12]), bytes.subspan(14), headers);
}

// What both versions of Linux's cooked header say, in different places.
void cooked(uint16_t packet_type, uint16_t address_length, const uint8_t* address,
            Headers& headers) {
  constexpr uint16_t kToHost = 0, kBroadcast = 1, kMulticast = 2, kOutgoing = 4;
  if (address_length == 6) headers.source.mac = big48(address);
  headers.multicast = packet_type == kBroadcast || packet_type == kMulticast;
  if (packet_type == kToHost || headers.multicast) headers.crossing = Crossing::inbound;
  if (packet_type == kOutgoing) headers.crossing = Crossing::outbound;
}

void cooked_v1(Bytes bytes, Headers& headers) {
  if (bytes.size() < 16) return;
  cooked(big16(&bytes[0]), big16(&bytes[4]), &bytes[6], headers);
  ethertype(big16(&bytes[14]), bytes.subspan(16), headers);
}

void cooked_v2(Bytes bytes, Headers& headers) {
  if (bytes.size() < 20) return;
  cooked(bytes[10], bytes[11], &bytes[12], headers);
  ethertype(big16(&bytes[0]), bytes.subspan(20), headers);
}

// The address family's number and byte order depend on the host; the IP version does not.
void loopback(Bytes bytes, Headers& headers) {
  if (bytes.size() >= 4) raw_ip(bytes.subspan(4), headers);
}

void ppp_with_direction(Bytes bytes, Headers& headers) {
  if (bytes.empty()) return;
  headers.crossing = bytes[0] == 0 ? Crossing::inbound : Crossing::outbound;
  ppp(bytes.subspan(1), headers);
}

void bare_pppoe(Bytes bytes, Headers& headers) {
  if (bytes.size() < 2) return;
  pppoe(bytes[1] == 0 ? FrameClass::pppoe_session : FrameClass::pppoe_discovery, bytes, headers);
}

struct LinkType {
  uint16_t number;
  const char* name;
  void (*decode)(Bytes, Headers&);
};

constexpr uint16_t kEthernet = 1;

constexpr LinkType kLinkTypes[] = {
    {kEthernet, "Ethernet", ethernet},   {113, "Linux cooked v1", cooked_v1},
    {276, "Linux cooked v2", cooked_v2}, {101, "raw IP", raw_ip},
    {12, "raw IP (12)", raw_ip},  // some systems wrote their own number for it
    {14, "raw IP (14)", raw_ip},         {228, "raw IPv4", raw_ip},
    {229, "raw IPv6", raw_ip},           {0, "BSD loopback", loopback},
    {108, "OpenBSD loopback", loopback}, {9, "PPP", ppp},
    {50, "PPP in HDLC framing", ppp},    {204, "PPP with direction", ppp_with_direction},
    {51, "PPPoE", bare_pppoe},
};

const LinkType* find_link_type(uint16_t number) {
  for (const LinkType& link : kLinkTypes) {
    if (link.number == number) return &link;
  }
  return nullptr;
}

}  // namespace

// Flattened, so that the usual path from Ethernet to the ports makes no call.
[[gnu::flatten]] void decode(std::span<const CapturedFrame> frames, std::span<Headers> decoded) {
  for (size_t i = 0; i < frames.size(); ++i) {
    const CapturedFrame& frame = frames[i];
    // Assigning {} would build it on the stack in pieces, and stall on loading it whole.
    Headers& headers = *std::construct_at(&decoded[i]);
    headers.crossing = frame.crossing;
    const Bytes bytes(frame.data, frame.captured_length);
    if (frame.link_type == kEthernet) [[likely]] {
      ethernet(bytes, headers);
    } else if (const LinkType* link = find_link_type(frame.link_type)) {
      link->decode(bytes, headers);
    }
  }
}

// 10/8, 172.16/12, 192.168/16, 100.64/10 and 169.254/16. A sum, because branches on what flips with
// each frame's direction cannot be predicted.
bool Endpoint::is_private() const {
  if (!is_ipv4) return is_private_ipv6;
  return int{address >> 24 == 10} + int{address >> 20 == 0xac1} + int{address >> 16 == 0xc0a8} +
             int{address >> 22 == 0x191} + int{address >> 16 == 0xa9fe} !=
         0;
}

std::string link_type_name(uint16_t link_type) {
  const LinkType* link = find_link_type(link_type);
  return link != nullptr ? link->name : "unknown link type " + std::to_string(link_type);
}

}  // namespace zonesim

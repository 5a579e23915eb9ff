// One function a protocol, each handing its payload to the next; and the table of link types.
#include "sim/input/capture/decode.h"

#include <algorithm>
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
  constexpr uint8_t kSctp = 132;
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
  headers.payload_bytes = bytes.size();
  headers.protocol = bytes[9];
  ipv4_address(&bytes[12], headers.source);
  ipv4_address(&bytes[16], headers.destination);
  headers.multicast |= bytes[16] >= 224;
  // Only a first fragment has ports, and all of a datagram should hash alike.
  if ((big16(&bytes[6]) & 0x3fff) != 0) [[unlikely]] {
    headers.fragment = true;
    return;
  }
  const size_t length = size_t{bytes[0] & 0xfU} * 4;
  if (length >= 20 && length <= bytes.size()) [[likely]] {
    transport(bytes[9], bytes.subspan(length), headers);
  }
}

void ipv6_address(const uint8_t* bytes, Endpoint& endpoint) {
  endpoint.address = mix(big64(bytes) + 1) ^ big64(bytes + 8);
  // fc00::/7 and fe80::/10.
  endpoint.is_private_ipv6 = bytes[0] >> 1 == 0x7e || big16(bytes) >> 6 == 0x3fa;
}

void ipv6(Bytes bytes, Headers& headers) {
  classify(headers, FrameClass::plain_ip);
  if (bytes.size() < 40 || bytes[0] >> 4 != 6) return;
  headers.has_ip = headers.is_data = true;
  headers.payload_bytes = bytes.size();
  ipv6_address(&bytes[8], headers.source);
  ipv6_address(&bytes[24], headers.destination);
  headers.multicast |= bytes[24] == 0xff;
  const IpLayout layout = ip_layout(bytes);
  headers.protocol = layout.protocol;
  headers.fragment = layout.is_fragment;
  if (!layout.is_fragment && layout.header_bytes <= bytes.size()) {
    transport(layout.protocol, bytes.subspan(layout.header_bytes), headers);
  }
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
    if (!bottom_of_stack) continue;
    headers.labelled = true;
    headers.payload_bytes = bytes.size() - at - 4;
    return raw_ip(bytes.subspan(at + 4), headers);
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

// An 802.3 frame has its length where the EtherType would be; Linux's cooked header has 4 there.
// RFC 1042's SNAP header, and 802.1H's, then give the type.
bool is_snap(uint16_t type, Bytes bytes) {
  return type <= 1500 && bytes.size() >= 8 && big32(&bytes[0]) == 0xaaaa0300 && bytes[4] == 0 &&
         (bytes[5] == 0 || bytes[5] == 0xf8);
}

void ethertype(uint16_t type, Bytes bytes, Headers& headers) {
  while (type != 0x8864 && type != 0x0800) {
    if (type == 0x8100 || type == 0x88a8 || type == 0x9100) {
      if (bytes.size() < 4) return;
      const uint32_t id = big16(&bytes[0]) & 0xfff;  // 0 carries only a priority
      if (id != 0) headers.vlans = (headers.vlans & 0xfff) << 12 | id;
      type = big16(&bytes[2]);
      bytes = bytes.subspan(4);
    } else if (is_snap(type, bytes)) {
      type = big16(&bytes[6]);
      bytes = bytes.subspan(8);
    } else {
      break;
    }
  }
  headers.payload_bytes = bytes.size();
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
  headers.device = big16(&bytes[6]);  // the low half of the interface index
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

void cisco_hdlc(Bytes bytes, Headers& headers) {
  if (bytes.size() >= 4) ethertype(big16(&bytes[2]), bytes.subspan(4), headers);
}

// Link type 50 holds either.
void serial(Bytes bytes, Headers& headers) {
  const bool is_cisco = !bytes.empty() && (bytes[0] & 0x7f) == 0x0f;
  is_cisco ? cisco_hdlc(bytes, headers) : ppp(bytes, headers);
}

// RFC 2684: routed packets, or bridged Ethernet after two bytes of padding.
void llc(Bytes bytes, Headers& headers) {
  if (bytes.size() < 10) return;
  const bool is_bridged = big48(&bytes[0]) == 0xaaaa030080c2 && bytes[6] == 0;
  if (is_bridged && (bytes[7] == 1 || bytes[7] == 7)) return ethernet(bytes.subspan(10), headers);
  if (big32(&bytes[0]) == 0xfefe03cf) return ppp(bytes.subspan(4), headers);  // RFC 2364
  ethertype(0, bytes, headers);
}

// Passes over a header that the capturing host added, and that was never on a wire.
Bytes after_pseudo_header(Bytes bytes, size_t length, Headers& headers) {
  length = std::min(length, bytes.size());
  headers.wire_length -= length;
  return bytes.subspan(length);
}

// A log may keep just the start of a packet, and record that as its whole length.
void logged_ip(Bytes bytes, Headers& headers) {
  raw_ip(bytes, headers);
  if (!headers.has_ip) return;
  if (const uint32_t length = ip_layout(bytes).length; length != 0) headers.wire_length = length;
}

// Attributes follow four bytes, in the byte order of the capturing host. Types are below 256.
void nflog(Bytes bytes, Headers& headers) {
  constexpr uint8_t kInDevice = 4, kOutDevice = 5, kSourceMac = 8, kPayload = 9;
  for (size_t at = 4; at + 4 <= bytes.size();) {
    const bool little = (bytes[at + 2] & 0x3f) != 0;  // the type's top two bits are flags
    const size_t length =
        load<uint16_t>(&bytes[at], little ? std::endian::little : std::endian::big);
    const uint8_t type = bytes[little ? at + 2 : at + 3];
    if (length < 4) return;
    if (type == kPayload) return logged_ip(after_pseudo_header(bytes, at + 4, headers), headers);
    const Bytes value = bytes.subspan(at + 4, std::min(length, bytes.size() - at) - 4);
    if ((type == kInDevice || type == kOutDevice) && value.size() == 4) {
      headers.device = headers.device * 251 + big16(&value[2]) + type;
    }
    if (type == kSourceMac && value.size() >= 10 && big16(&value[0]) == 6) {
      headers.source.mac = big48(&value[4]);
    }
    at += (length + 3) & ~size_t{3};
  }
}

// The first byte is the header's length, short of its padding.
void pflog(Bytes bytes, Headers& headers) {
  constexpr size_t kShortest = 45, kDirectionAt = 60;
  if (bytes.empty() || bytes[0] < kShortest) return;
  const size_t length = (size_t{bytes[0]} + 3) & ~size_t{3};
  if (length > kDirectionAt && bytes.size() > kDirectionAt) {
    if (bytes[kDirectionAt] == 1) headers.crossing = Crossing::inbound;
    if (bytes[kDirectionAt] == 2) headers.crossing = Crossing::outbound;
  }
  logged_ip(after_pseudo_header(bytes, length, headers), headers);
}

void juniper_ethernet(Bytes bytes, Headers& headers) {
  constexpr uint8_t kInbound = 0x01, kNoLinkHeader = 0x02, kExtensions = 0x80;
  if (bytes.size() < 6 || big32(&bytes[0]) >> 8 != 0x4d4743) return;
  const uint8_t flags = bytes[3];
  headers.crossing = (flags & kInbound) != 0 ? Crossing::inbound : Crossing::outbound;
  const size_t length = (flags & kExtensions) != 0 ? 6 + big16(&bytes[4]) : 4;
  if ((flags & kNoLinkHeader) == 0) {
    return ethernet(after_pseudo_header(bytes, length, headers), headers);
  }
  raw_ip(after_pseudo_header(bytes, length + 4, headers), headers);  // after a protocol number
}

// What editcap makes of an ERF file: each record whole, with its header and any extensions.
void erf(Bytes bytes, Headers& headers) {
  constexpr uint8_t kMore = 0x80;
  if (bytes.size() < 16) return;
  size_t at = 16;
  for (bool more = (bytes[8] & kMore) != 0; more; at += 8) {
    if (at + 8 > bytes.size()) return;
    more = (bytes[at] & kMore) != 0;
  }
  headers.wire_length = big16(&bytes[14]);
  headers.interface = headers.interface << 2 | (bytes[9] & 3);
  switch (bytes[8] & 0x7f) {
    case 2:  // Ethernet, plain or coloured, after two bytes of padding
    case 11:
    case 16:
    case 20:
      return ethernet(bytes.subspan(std::min(at + 2, bytes.size())), headers);
    case 1:
      return serial(bytes.subspan(at), headers);
    case 22:
    case 23:
      return raw_ip(bytes.subspan(at), headers);
    default:
      return;
  }
}

struct LinkType {
  uint16_t number;
  const char* name;
  void (*decode)(Bytes, Headers&);
};

constexpr LinkType kLinkTypes[] = {
    {kEthernetLink, "Ethernet", ethernet},
    {113, "Linux cooked v1", cooked_v1},
    {276, "Linux cooked v2", cooked_v2},
    {101, "raw IP", raw_ip},
    {12, "raw IP (12)", raw_ip},  // some systems wrote their own number for it
    {14, "raw IP (14)", raw_ip},
    {228, "raw IPv4", raw_ip},
    {229, "raw IPv6", raw_ip},
    {0, "BSD loopback", loopback},
    {108, "OpenBSD loopback", loopback},
    {9, "PPP", ppp},
    {50, "PPP in HDLC framing", serial},
    {204, "PPP with direction", ppp_with_direction},
    {51, "PPPoE", bare_pppoe},
    {239, "NFLOG", nflog},
    {117, "pflog", pflog},
    {178, "Juniper Ethernet", juniper_ethernet},
    {104, "Cisco HDLC", cisco_hdlc},
    {112, "Cisco HDLC (112)", cisco_hdlc},
    {100, "LLC/SNAP", llc},
    {106, "LLC/SNAP (106)", llc},
    {11, "LLC/SNAP (11)", llc},
    {kMplsLink, "MPLS", mpls},
    {197, "ERF", erf},
};

const LinkType* find_link_type(uint16_t number) {
  for (const LinkType& link : kLinkTypes) {
    if (link.number == number) return &link;
  }
  return nullptr;
}

uint32_t flow_hash(const Headers& headers) {
  const auto key = [](const Endpoint& end) { return end.address ^ uint64_t { end.port } << 32; };
  return mix(unordered_pair(key(headers.source), key(headers.destination))) >> 32;
}

}  // namespace

// Flattened, so that the usual path from Ethernet to the ports makes no call.
[[gnu::flatten]] void decode(std::span<const CapturedFrame> frames, std::span<Headers> decoded) {
  for (size_t i = 0; i < frames.size(); ++i) {
    const CapturedFrame& frame = frames[i];
    // Assigning {} would build it on the stack in pieces, and stall on loading it whole.
    Headers& headers = *std::construct_at(&decoded[i]);
    headers.timestamp_ns = frame.timestamp_ns;
    headers.wire_length = frame.wire_length;
    headers.interface = frame.interface;
    headers.crossing = frame.crossing;
    const Bytes bytes(frame.data, frame.captured_length);
    if (frame.link_type == kEthernetLink) [[likely]] {
      ethernet(bytes, headers);
    } else if (const LinkType* link = find_link_type(frame.link_type)) {
      link->decode(bytes, headers);
    }
    if (headers.has_ip) headers.flow_hash = flow_hash(headers);
  }
}

Headers decode(const CapturedFrame& frame) {
  Headers headers;
  decode({&frame, 1}, {&headers, 1});
  return headers;
}

IpLayout ip_layout(std::span<const uint8_t> ip) {
  if (ip[0] >> 4 == 4) {
    const uint16_t fragment = big16(&ip[6]);
    return {.length = big16(&ip[2]),
            .header_bytes = std::max((ip[0] & 0xfU) * 4, 20U),
            .id = big16(&ip[4]),
            .protocol = ip[9],
            .is_fragment = (fragment & 0x3fff) != 0,
            .is_later_fragment = (fragment & 0x1fff) != 0};
  }
  constexpr uint8_t kHopByHop = 0, kRouting = 43, kFragment = 44, kDestinationOptions = 60;
  const uint32_t payload = big16(&ip[4]);
  IpLayout layout{.length = payload == 0 ? 0 : 40 + payload, .header_bytes = 40, .protocol = ip[6]};
  while (layout.header_bytes + 8 <= ip.size() && !layout.is_later_fragment) {
    const uint8_t kind = layout.protocol;
    const uint8_t* const extension = &ip[layout.header_bytes];
    if (kind == kFragment) {
      layout.is_fragment = true;
      layout.is_later_fragment = big16(extension + 2) >> 3 != 0;
      layout.id = big32(extension + 4);
    } else if (kind != kHopByHop && kind != kRouting && kind != kDestinationOptions) {
      break;
    }
    layout.protocol = extension[0];
    layout.header_bytes += kind == kFragment ? 8 : (extension[1] + 1) * 8;
  }
  return layout;
}

std::string link_type_name(uint16_t link_type) {
  const LinkType* link = find_link_type(link_type);
  return link != nullptr ? link->name : "unknown link type " + std::to_string(link_type);
}

}  // namespace zonesim

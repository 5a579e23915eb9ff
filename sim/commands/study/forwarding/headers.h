// Ethernet, PPPoE (RFC 2516) and IPv4 headers as bytes, and who the subscribers are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace zonesim::forwarding {

using Mac = std::array<uint8_t, 6>;

// Offsets in a frame.
inline constexpr size_t kSourceMac = 6;
inline constexpr size_t kEtherType = 12;
inline constexpr size_t kPppoeKind = 14;  // version, type and code
inline constexpr size_t kPppoeSession = 16;
inline constexpr size_t kPppoeLength = 18;
inline constexpr size_t kPppProtocol = 20;
inline constexpr size_t kLinkBytes = 22;

// Offsets in an IPv4 header.
inline constexpr size_t kIpLength = 2;
inline constexpr size_t kIpTtl = 8;
inline constexpr size_t kIpProtocol = 9;
inline constexpr size_t kIpChecksum = 10;
inline constexpr size_t kIpSource = 12;
inline constexpr size_t kIpDestination = 16;
inline constexpr size_t kIpBytes = 20;  // without options

inline constexpr uint16_t kEtherTypeSession = 0x8864;
inline constexpr uint16_t kPppoeData = 0x1100;
inline constexpr uint16_t kPppIpv4 = 0x0021;

inline constexpr Mac kRouterMac = {2, 0, 0, 1, 0, 0};
inline constexpr uint16_t kSubscribers = 1024;

// Subscriber n, from 1, has session n, the address 10.0.0.0 + n and the MAC 02:00:00:00:00:00 + n.
constexpr uint32_t address_of(uint16_t subscriber) { return 0x0a000000U + subscriber; }
constexpr Mac mac_of(uint16_t subscriber) {
  return {2, 0, 0, 0, static_cast<uint8_t>(subscriber >> 8), static_cast<uint8_t>(subscriber)};
}

inline uint16_t load16(const uint8_t* at) { return at[0] << 8 | at[1]; }
inline uint32_t load32(const uint8_t* at) { return uint32_t{load16(at)} << 16 | load16(at + 2); }

inline void store16(uint8_t* at, uint16_t value) {
  at[0] = value >> 8;
  at[1] = value;
}

inline void store32(uint8_t* at, uint32_t value) {
  store16(at, value >> 16);
  store16(at + 2, value);
}

inline uint16_t fold_carries(uint32_t sum) {
  sum = (sum & 0xffff) + (sum >> 16);
  return sum + (sum >> 16);
}

// Zero over a header whose checksum is right.
inline uint16_t ip_checksum(const uint8_t* header, size_t bytes) {
  uint32_t sum = 0;
  for (size_t at = 0; at < bytes; at += 2) sum += load16(header + at);
  return ~fold_carries(sum);
}

inline void write_link_headers(uint8_t* frame, const Mac& to, const Mac& from, uint16_t session,
                               size_t ip_bytes) {
  std::memcpy(frame, to.data(), to.size());
  std::memcpy(frame + kSourceMac, from.data(), from.size());
  store16(frame + kEtherType, kEtherTypeSession);
  store16(frame + kPppoeKind, kPppoeData);
  store16(frame + kPppoeSession, session);
  store16(frame + kPppoeLength, ip_bytes + sizeof kPppIpv4);
  store16(frame + kPppProtocol, kPppIpv4);
}

}  // namespace zonesim::forwarding

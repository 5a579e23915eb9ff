#include "sim/commands/study/forwarding/nodes.h"

#include <cstring>

namespace zonesim::forwarding {

bool Nodes::receive(const WireFrame& frame, Mbuf& mbuf) {
  if (frame.size() < kLinkBytes || frame.size() > kClusterBytes - mbuf.offset) return false;
  std::memcpy(mbuf.data(), frame.data(), frame.size());
  mbuf.length = frame.size();
  return true;
}

bool Nodes::decapsulate(const Item& item) const {
  Mbuf& mbuf = *item.mbuf;
  const uint8_t* const frame = mbuf.data();
  const size_t ppp_bytes = load16(frame + kPppoeLength);
  if (std::memcmp(frame, kRouterMac.data(), sizeof(Mac)) != 0 ||
      load16(frame + kEtherType) != kEtherTypeSession || load16(frame + kPppoeKind) != kPppoeData ||
      load16(frame + kPppProtocol) != kPppIpv4 || ppp_bytes < sizeof kPppIpv4 ||
      kPppProtocol + ppp_bytes > mbuf.length) {
    return false;
  }
  const Session* const session = sessions_.with_id(load16(frame + kPppoeSession));
  if (session == nullptr || std::memcmp(frame + kSourceMac, &session->mac, sizeof(Mac)) != 0) {
    return false;
  }
  mbuf.offset += kLinkBytes;
  mbuf.length = ppp_bytes - sizeof kPppIpv4;
  return true;
}

const Session* Nodes::route(Mbuf& mbuf) const {
  uint8_t* const ip = mbuf.data();
  if (mbuf.length < kIpBytes || ip[0] >> 4 != 4) return nullptr;
  const size_t header_bytes = 4 * (ip[0] & 0xf);
  const size_t ip_bytes = load16(ip + kIpLength);
  if (header_bytes < kIpBytes || ip_bytes < header_bytes || ip_bytes > mbuf.length ||
      ip_checksum(ip, header_bytes) != 0 || ip[kIpTtl] <= 1) {
    return nullptr;
  }
  mbuf.length = ip_bytes;

  // The new checksum is ~(~old + ~old word + new word), and the TTL is its word's high byte.
  constexpr uint16_t kMinusOneHop = 0xfeff;
  const uint16_t old_sum = ~load16(ip + kIpChecksum);
  --ip[kIpTtl];
  store16(ip + kIpChecksum, ~fold_carries(old_sum + kMinusOneHop));
  return sessions_.with_address(load32(ip + kIpDestination));
}

void Nodes::transmit(const Item& item) {
  Mbuf& mbuf = *item.mbuf;
  mbuf.offset -= kLinkBytes;
  write_link_headers(mbuf.data(), item.session->mac, kRouterMac, item.session->id, mbuf.length);
  mbuf.length += kLinkBytes;
  std::memcpy(wire_.data(), mbuf.data(), mbuf.length);
  if (tap_ != nullptr) tap_->emplace_back(wire_.begin(), wire_.begin() + mbuf.length);
}

}  // namespace zonesim::forwarding

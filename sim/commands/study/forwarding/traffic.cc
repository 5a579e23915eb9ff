#include "sim/commands/study/forwarding/traffic.h"

#include <utility>

#include "sim/base/random.h"
#include "sim/commands/study/forwarding/headers.h"

namespace zonesim::forwarding {
namespace {

size_t frame_bytes(FrameSizes sizes, size_t index) {
  const size_t place = index % 12;
  if (sizes == FrameSizes::small || (sizes == FrameSizes::mixed && place < 7)) return 64;
  return sizes == FrameSizes::mixed && place < 11 ? 594 : 1514;
}

WireFrame make_frame(size_t bytes, Random& random) {
  constexpr uint8_t kUdp = 17;
  constexpr uint16_t kDiscardPort = 9;
  constexpr size_t kUdpBytes = 8;
  const uint16_t from = random.between(1, kSubscribers);
  const uint16_t to = (from + random.below(kSubscribers - 1)) % kSubscribers + 1;
  const size_t ip_bytes = bytes - kLinkBytes;

  WireFrame frame(bytes);
  write_link_headers(frame.data(), kRouterMac, mac_of(from), from, ip_bytes);
  uint8_t* const ip = &frame[kLinkBytes];
  ip[0] = 0x45;
  store16(ip + kIpLength, ip_bytes);
  ip[kIpTtl] = random.between(32, 128);
  ip[kIpProtocol] = kUdp;
  store32(ip + kIpSource, address_of(from));
  store32(ip + kIpDestination, address_of(to));
  store16(ip + kIpChecksum, ip_checksum(ip, kIpBytes));

  uint8_t* const udp = ip + kIpBytes;
  store16(udp, kDiscardPort);
  store16(udp + 2, kDiscardPort);
  store16(udp + 4, ip_bytes - kIpBytes);
  for (size_t at = kUdpBytes; at < ip_bytes - kIpBytes; ++at) udp[at] = random.next();
  return frame;
}

}  // namespace

std::vector<WireFrame> make_traffic(FrameSizes sizes) {
  Random random(1);
  std::vector<WireFrame> frames;
  frames.reserve(kLapFrames);
  for (size_t index = 0; index < kLapFrames; ++index) {
    frames.push_back(make_frame(frame_bytes(sizes, index), random));
    std::swap(frames[index], frames[random.below(index + 1)]);
  }
  return frames;
}

double mean_bytes(std::span<const WireFrame> frames) {
  double bytes = 0;
  for (const WireFrame& frame : frames) bytes += frame.size();
  return bytes / frames.size();
}

}  // namespace zonesim::forwarding

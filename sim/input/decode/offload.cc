// Splits as TCP and UDP segmentation do: each segment repeats every header.
#include "sim/input/decode/offload.h"

#include <algorithm>

#include "sim/input/decode/decode.h"

namespace zonesim {
namespace {

constexpr uint32_t kLongestJumbo = 9216;

// Whether the payload is a multiple of a usual TCP segment size: those of an MTU of 1,500, of 1,492
// or of a tunnel, with timestamps or without.
bool is_several_segments(uint32_t payload) {
  constexpr uint32_t kSegments[] = {1460, 1452, 1448, 1440, 1432, 1428, 1420, 1412,
                                    1408, 1400, 1398, 1388, 1380, 1368, 1360, 1348};
  return std::ranges::any_of(kSegments,
                             [&](uint32_t size) { return payload > size && payload % size == 0; });
}

}  // namespace

bool measure_offload(const CapturedFrame& frame, Headers& headers) {
  constexpr uint32_t kMostOverhead = kMinMtu / 2, kTcpBytes = 20, kUdpBytes = 8;
  if (!headers.has_ip || (headers.fragment && headers.access != Access::none)) return false;
  const std::span<const uint8_t> bytes = payload_of(frame, headers);
  const IpLayout ip = ip_layout(bytes);
  const uint32_t on_wire = std::min<uint32_t>(
      frame.wire_length - (frame.captured_length - bytes.size()), headers.wire_length);
  const bool is_stated = ip.length != 0 && on_wire <= UINT16_MAX;
  headers.ip_length = is_stated ? std::min(ip.length, headers.wire_length) : on_wire;
  uint32_t overhead = ip.header_bytes;
  if (ip.protocol == kUdp && !ip.is_fragment) overhead += kUdpBytes;
  if (ip.protocol == kTcp && !ip.is_fragment) {
    const size_t offset_at = ip.header_bytes + 12;
    overhead += std::max(offset_at < bytes.size() ? (bytes[offset_at] >> 4) * 4U : 0, kTcpBytes);
  }
  headers.segment_overhead = std::min(overhead, kMostOverhead);
  return headers.ip_length > kLongestJumbo ||
         (ip.protocol == kTcp && headers.ip_length > overhead &&
          is_several_segments(headers.ip_length - overhead));
}

std::span<const Headers> Splitter::split(std::span<const Headers> frames) {
  segments_.clear();
  for (const Headers& frame : frames) {
    if (frame.ip_length <= mtu_) {
      segments_.push_back(frame);
      continue;
    }
    ++split_;
    const uint32_t payload = frame.ip_length - frame.segment_overhead;
    const uint32_t most = mtu_ - frame.segment_overhead;
    for (uint32_t sent = 0; sent < payload; sent += most) {
      Headers& segment = segments_.emplace_back(frame);
      segment.wire_length = frame.wire_length - payload + std::min(most, payload - sent);
      if (sent == 0) continue;
      segment.timestamp_ns = kNoTimestamp;
      ++added_;
    }
  }
  return segments_;
}

void Splitter::report(InputSummary& summary) const {
  summary.traffic.offloaded = split_;
  summary.traffic.added_segments = added_;
  // Added segments have no timestamp, which is not the file's fault.
  summary.time.spaced -= std::min(added_, summary.time.spaced);
}

}  // namespace zonesim

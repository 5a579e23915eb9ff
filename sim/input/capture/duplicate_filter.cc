// Recognises a packet by what forwarding leaves unchanged.
#include "sim/input/capture/duplicate_filter.h"

#include <algorithm>

#include "sim/base/random.h"
#include "sim/input/io/bytes.h"

namespace zonesim {
namespace {

// The addresses, the ports, the IP length, IPv4's id and fragment offset, and the word after the
// ports (TCP's sequence number, UDP's checksum). Never 0.
uint64_t fingerprint_of(const CapturedFrame& frame, const Headers& headers) {
  const uint8_t* const ip = frame.data + frame.captured_length - headers.ip_bytes;
  const bool v4 = headers.source.is_ipv4;
  const size_t payload = v4 ? size_t{ip[0] & 0xfU} * 4 : 40;
  const size_t length = v4 ? big16(ip + 2) : 40 + big16(ip + 4);  // what follows is padding
  uint64_t hash = mix(mix(headers.source.address) + headers.destination.address);
  hash = mix(hash ^ (v4 ? big48(ip + 2) : length));
  if (payload + 8 <= std::min<size_t>(length, headers.ip_bytes))
    hash = mix(hash ^ big64(ip + payload));
  return hash | 1;
}

}  // namespace

void DuplicateFilter::push(const CapturedFrame& frame, const Headers& headers) {
  Entry& entry = line_.emplace_back(Entry{{headers, frame.timestamp_ns, frame.wire_length}});
  if (!headers.has_ip || headers.multicast || headers.crossing == Crossing::unknown) return;
  const uint64_t fingerprint = fingerprint_of(frame, headers);
  if (headers.crossing == Crossing::inbound) {
    entry.fingerprint = fingerprint;
    inbound_.emplace(fingerprint, &entry);
    return;
  }
  const auto found = inbound_.lower_bound(fingerprint);
  if (found == inbound_.end() || found->first != fingerprint) return;
  Entry& arrival = *found->second;
  inbound_.erase(found);
  arrival.fingerprint = 0;
  ++duplicates_;
  Headers& first = arrival.sighting.headers;
  if (headers.has_session && !first.has_session) {
    // Only the way out names the subscriber; the way in still says when the packet came.
    first = headers;
    arrival.sighting.wire_length = frame.wire_length;
  } else if (!first.has_session) {
    first.crossing = Crossing::unknown;  // every packet comes in, whichever way it is going
  }
  entry.dropped = true;
}

bool DuplicateFilter::pop(Sighting& sighting, bool ended) {
  while (line_.size() > (ended ? 0 : kReach)) {
    const Entry entry = line_.front();
    if (entry.fingerprint != 0) inbound_.erase(inbound_.lower_bound(entry.fingerprint));
    line_.pop_front();
    if (entry.dropped) continue;
    sighting = entry.sighting;
    return true;
  }
  return false;
}

}  // namespace zonesim

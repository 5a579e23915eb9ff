// A capture of several interfaces sees a forwarded packet twice: inbound, and then outbound. This
// delay line pairs the two sightings and lets one through.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "sim/input/capture/decode.h"

namespace zonesim {

class DuplicateFilter {
 public:
  struct Sighting {
    Headers headers;
    int64_t timestamp_ns;
    uint32_t wire_length;
  };

  // The most frames that may lie between the two sightings.
  static constexpr size_t kReach = 16384;

  void push(const CapturedFrame& frame, const Headers& headers);
  // Takes the oldest if it can no longer be paired, or, when `ended`, if there is any.
  bool pop(Sighting& sighting, bool ended);

  uint64_t duplicates() const { return duplicates_; }

 private:
  struct Entry {
    Sighting sighting;
    uint64_t fingerprint = 0;  // not 0 while it waits in inbound_
    bool dropped = false;
  };

  std::deque<Entry> line_;
  // By fingerprint; equal ones are oldest first. A deque's ends move without moving its entries.
  std::multimap<uint64_t, Entry*> inbound_;
  uint64_t duplicates_ = 0;
};

}  // namespace zonesim

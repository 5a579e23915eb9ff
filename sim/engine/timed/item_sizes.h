// The zones that a window is replayed on, with items small enough for the machine's memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "sim/scenario/touches.h"

namespace zonesim {

struct TimedZone {
  uint32_t size;
  uint32_t align;
  bool zeroed;
  uint64_t items;  // the most that may be live or cached at once
  std::string name = {};
  ItemTouches touches = {};
  uint64_t preallocated = 0;
};

// A replay touches only some cache lines of an item, so a smaller one mostly changes where they
// lie.
inline constexpr uint32_t kLeastShrunkSize = 64;
inline constexpr uint64_t kTimedBytes = uint64_t{256} << 20;

uint64_t total_bytes(std::span<const TimedZone> zones);

// Halves the items of whichever zone takes most, until all fit in `bytes` or none can shrink.
// Returns whether any shrank.
bool shrink_to_fit(std::span<TimedZone> zones, uint64_t bytes);

}  // namespace zonesim

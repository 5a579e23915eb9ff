// The cache lines of an item that a stack uses. The timed engine touches them, and the cache model
// counts them.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/scenario/scenario.h"

namespace zonesim {

inline constexpr uint32_t kCacheLineBytes = 64;

// Byte offsets from the item's start: ascending multiples of kCacheLineBytes, each less than the
// item's size. Every line that is used at the free was written at the allocation.
struct ItemTouches {
  std::vector<uint32_t> written_at_alloc = {};
  std::vector<uint32_t> read_at_free = {};     // and not written
  std::vector<uint32_t> written_at_free = {};  // after being read
};

// What happens to a packet between its buffer's allocation and its free is put at those two calls:
// receiving it at the first, and rewriting its headers at the second.
ItemTouches touches_of(const Scenario& scenario, const ZoneSpec& zone);
ItemTouches touches_of(const Scenario& scenario, const TraceZone& zone);

}  // namespace zonesim

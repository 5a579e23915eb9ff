// Shrinking items to a memory budget.
#include "sim/engine/timed/item_sizes.h"

#include <algorithm>

namespace zonesim {

uint64_t total_bytes(std::span<const TimedZone> zones) {
  uint64_t total = 0;
  for (const TimedZone& zone : zones) total += zone.items * zone.size;
  return total;
}

bool shrink_to_fit(std::span<TimedZone> zones, uint64_t bytes) {
  const auto shrinkable_bytes = [](const TimedZone& zone) {
    return zone.size > kLeastShrunkSize ? zone.items * zone.size : 0;
  };
  bool shrank = false;
  while (total_bytes(zones) > bytes) {
    TimedZone& largest = *std::ranges::max_element(zones, {}, shrinkable_bytes);
    if (shrinkable_bytes(largest) == 0) break;
    largest.size = std::max(largest.size / 2, kLeastShrunkSize);
    for (auto* lines : {&largest.touches.written_at_alloc, &largest.touches.read_at_free,
                        &largest.touches.written_at_free}) {
      std::erase_if(*lines, [&](uint32_t offset) { return offset >= largest.size; });
    }
    shrank = true;
  }
  return shrank;
}

}  // namespace zonesim

// The policy `levels`, which the user sets up with two numbers: an allocation that misses leaves
// `refill` items in the cache, and a free that misses leaves `flush`.
#pragma once

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

// Serves the call in one trip, and leaves `level` items in the cache. `level` must not exceed
// CacheGeometry::own_capacity().
inline void flush_to(Miss& miss, std::span<void* const> items, size_t level) {
  Front& front = miss.front;
  if (level > front.stack.capacity()) {
    --level;  // the slot keeps its item
  } else if (front.slot.pop(*front.stack.top)) {
    ++front.stack.top;
  }
  miss.flush(front.stack, items, level);
}

struct Levels final : Policy {
  static constexpr PolicyTraits kTraits{
      .name = "levels", .size_counts_slot = true, .has_levels = true};
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) override {
    return miss.refill(out, 0, miss.geometry().refill);
  }
  void free(Miss& miss, std::span<void* const> items) override {
    flush_to(miss, items, miss.geometry().flush);
  }
};

}  // namespace uzone::internal

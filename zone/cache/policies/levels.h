// The policy `levels`, which the user sets up with two numbers: an allocation that misses leaves
// `refill` items in the cache, and a free that misses leaves `flush`.
#pragma once

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

// Each serves the call in one trip, and leaves `level` items in the cache. `level` must not exceed
// CacheGeometry::own_capacity().

inline bool refill_to(Miss& miss, std::span<void*> out, size_t level) {
  if (!miss.refill(out, 0, level)) return false;
  Front& front = miss.front;
  // The refill may have put one item beyond the stack's limit, where a bucket has spare room. That
  // item belongs in the slot.
  if (front.stack.top > front.stack.limit) front.slot.push(*--front.stack.top);
  return true;
}

inline void flush_to(Miss& miss, std::span<void* const> items, size_t level) {
  Front& front = miss.front;
  if (level > front.stack.capacity()) {
    --level;  // the slot keeps its item
  } else if (front.slot.pop(*front.stack.top)) {
    ++front.stack.top;
  }
  miss.flush(front.stack, items, level);
}

struct Levels {
  static constexpr PolicyTraits kTraits{
      .name = "levels", .size_counts_slot = true, .has_levels = true};
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) {
    return refill_to(miss, out, miss.geometry().refill);
  }
  void free(Miss& miss, std::span<void* const> items) {
    flush_to(miss, items, miss.geometry().flush);
  }
};

}  // namespace uzone::internal

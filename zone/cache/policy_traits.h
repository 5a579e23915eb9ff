// What a cache policy says about itself, and the geometry that follows from it.
#pragma once

#include <uzone/zone/depot/geometry.h>

#include <cstddef>
#include <string_view>

namespace uzone::internal {

inline constexpr size_t kMaxCacheCapacity = size_t{1} << 20;

struct PolicyTraits {
  std::string_view name;
  size_t buckets = 1;   // 0; 1, Front::stack; or 2, with Front::other
  size_t min_size = 1;  // the range of the policy's own knob
  size_t max_size = kMaxCacheCapacity;
  bool size_counts_slot = false;  // the slot's item comes out of the bucket's share
  bool splits = false;            // frees hit in Front::other, not Front::stack
  // Defaults.
  SlotKind slot = SlotKind::none;
  DepotOrder depot = DepotOrder::lifo;
  bool recover = false;
};

template <class Policy>
constexpr CacheGeometry geometry_of(size_t size, SlotKind slot) {
  constexpr PolicyTraits kTraits = Policy::kTraits;
  const bool share = kTraits.size_counts_slot && slot != SlotKind::none;
  return {.size = size,
          .buckets = kTraits.buckets,
          .bucket_items = Policy::bucket_items(size) - (share ? 1 : 0),
          .shape = {.slot = slot, .splits = kTraits.splits}};
}

}  // namespace uzone::internal

// What a cache policy says about itself, and the geometry that follows from it.
#pragma once

#include <uzone/zone/depot/geometry.h>

#include <cstddef>
#include <string_view>

namespace uzone::internal {

inline constexpr size_t kMaxCacheCapacity = size_t{1} << 20;

// What a policy may pick its size from.
struct ZoneFacts {
  size_t item_size;
  size_t limit;        // 0 for none
  size_t cpus;         // of the machine
  size_t domains = 1;  // that the zone keeps apart
};

struct PolicyTraits {
  std::string_view name;
  size_t buckets = 1;   // 0; 1, Front::stack; or 2, with Front::other
  size_t min_size = 1;  // the range of the `size` key
  size_t max_size = kMaxCacheCapacity;
  bool size_counts_slot = false;  // `size` includes the slot, so the bucket holds one item fewer
  bool splits = false;            // frees hit in Front::other, not Front::stack
  bool has_levels = false;        // it takes the keys `refill` and `flush`
  // It reads its capacity from the front at each miss, and works at any, even 0. Only such a policy
  // is called while a shortage of items has shrunk the cache.
  bool fits_any_capacity = false;
  // Defaults.
  SlotKind slot = SlotKind::none;
  DepotOrder depot = DepotOrder::lifo;
  bool recover = false;
  bool cross = false;

  // If set, this picks the size for each zone, and the requested cache capacity is ignored.
  size_t (*pick_size)(const ZoneFacts& zone) = nullptr;
};

template <class Rules>
concept CapsHits = requires { Rules::longest_hits(0); };

template <class Rules>
constexpr CacheGeometry geometry_of(size_t size, SlotKind slot) {
  constexpr PolicyTraits kTraits = Rules::kTraits;
  const bool share = kTraits.size_counts_slot && slot != SlotKind::none;
  CacheGeometry geometry = {
      .size = size,
      .buckets = kTraits.buckets,
      .bucket_items = Rules::bucket_items(size) - (share ? 1 : 0),
      .shape = {.slot = slot, .splits = kTraits.splits, .caps_hits = CapsHits<Rules>},
      .fits_any_capacity = kTraits.fits_any_capacity};
  if constexpr (CapsHits<Rules>) geometry.longest_hits = Rules::longest_hits(size);
  return geometry;
}

}  // namespace uzone::internal

// FreeBSD's per-CPU alloc bucket (Front::stack) and free bucket (Front::other). Their growth under
// lock contention is not modelled.
#pragma once

#include <uzone/zone/cache/policies/two_buckets.h>

namespace uzone::internal {

// Today: frees go to the alloc bucket, so the last item freed is the next one used.
struct Uma : TwoBuckets<Uma> {
  static constexpr PolicyTraits kTraits{.name = "uma", .buckets = 2};

  static void make_room(Miss& miss) {
    Front& front = miss.front;
    if (front.other.full()) miss.flush(front.other, {}, 0);
    std::swap(front.stack, front.other);
  }
};

// In 2008: frees went to the free bucket, so alloc, free, alloc walked through every cached item.
struct Uma2008 : TwoBuckets<Uma2008> {
  static constexpr PolicyTraits kTraits{.name = "uma-2008", .buckets = 2, .splits = true};

  static void make_room(Miss& miss) {
    Front& front = miss.front;
    if (front.stack.size() < front.other.size()) {
      std::swap(front.stack, front.other);
    } else {
      miss.flush(front.other, {}, 0);
    }
  }
};

}  // namespace uzone::internal

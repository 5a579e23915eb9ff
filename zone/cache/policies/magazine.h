// Bonwick's magazines: the loaded one is Front::stack, the previous one Front::other.
#pragma once

#include <uzone/zone/cache/policies/two_buckets.h>

namespace uzone::internal {

struct Magazine : TwoBuckets<Magazine> {
  static constexpr PolicyTraits kTraits{.name = "magazine", .buckets = 2};

  // Only frees fill a magazine. If the depot has no full one, the slab layer gives a single item.
  static bool alloc_one(Miss& miss, void*& item) {
    Front& front = miss.front;
    if (front.stack.empty() && !front.other.empty()) std::swap(front.stack, front.other);
    if (front.stack.pop(item)) return true;
    return miss.refill({&item, 1}, 0, miss.in_depot() >= miss.size ? miss.size - 1 : 0);
  }

  // The loaded magazine is full. Empty the previous magazine into the depot if need be, and swap
  // the two.
  static void make_room(Miss& miss) {
    Stack& previous = miss.front.other;
    if (!previous.empty()) miss.flush(previous, {}, 0);
    std::swap(miss.front.stack, previous);
  }
};

}  // namespace uzone::internal

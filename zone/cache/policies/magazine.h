// Bonwick's magazines: the loaded one is Front::stack, the previous one Front::other.
#pragma once

#include <uzone/zone/cache/policies/two_buckets.h>

namespace uzone::internal {

struct Magazine : TwoBuckets<Magazine> {
  static constexpr PolicyTraits kTraits{.name = "magazine", .buckets = 2};

  // The loaded magazine is full. It changes places with an empty one: the previous magazine, once
  // any rounds in that have gone to the depot.
  static void make_room(Miss& miss) {
    Stack& previous = miss.front.other;
    if (!previous.empty()) miss.flush(previous, {}, 0);
    std::swap(miss.front.stack, previous);
  }
};

}  // namespace uzone::internal

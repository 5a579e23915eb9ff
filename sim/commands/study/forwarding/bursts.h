// Taking and returning a burst of items through a Port: any type with Zone's alloc, free,
// alloc_bulk and free_bulk.
#pragma once

#include <new>
#include <span>

#include "sim/commands/study/forwarding/nodes.h"

namespace zonesim::forwarding {

enum class Calls : uint8_t { single, bulk };

inline constexpr size_t kMostBurst = 64;

template <Calls kCalls, class Port>
[[gnu::always_inline]] inline void free_burst(Port& port, std::span<void*> items) {
  if constexpr (kCalls == Calls::bulk) {
    port.free_bulk(items);
  } else {
    for (void* item : items) port.free(item);
  }
}

// All or nothing, with reset(item) on each.
template <Calls kCalls, class Port, class Reset>
[[gnu::always_inline]] inline bool alloc_burst(Port& port, std::span<void*> items, Reset reset) {
  if constexpr (kCalls == Calls::bulk) {
    if (!port.alloc_bulk(items)) return false;
#pragma GCC unroll 4
    for (void* item : items) reset(item);
  } else {
    for (size_t taken = 0; taken < items.size(); ++taken) {
      void* const item = port.alloc();
      if (item == nullptr) [[unlikely]] {
        free_burst<kCalls>(port, items.first(taken));
        return false;
      }
      reset(item);
      items[taken] = item;
    }
  }
  return true;
}

template <Calls kCalls, class Port>
[[gnu::always_inline]] inline bool alloc_mbufs(Port& port, std::span<void*> mbufs) {
  return alloc_burst<kCalls>(port, mbufs, [](void* item) { new (item) Mbuf{}; });
}

}  // namespace zonesim::forwarding

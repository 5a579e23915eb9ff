// DPDK's per-lcore mempool cache, before and after the change to half-size flushes.
#pragma once

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

inline constexpr size_t kDpdkMaxCacheSize = 512;  // RTE_MEMPOOL_CACHE_MAX_SIZE

constexpr PolicyTraits dpdk_traits(std::string_view name) {
  return {.name = name, .min_size = 0, .max_size = kDpdkMaxCacheSize, .depot = DepotOrder::fifo};
}

// A refill is all or nothing. If it is refused, or would bring nothing, fetch just what is missing.
inline bool dpdk_refill(Miss& miss, std::span<void*> out, size_t spare) {
  return (spare != 0 && miss.refill(out, spare, spare)) || miss.refill(out, 0, 0);
}

// Holds half as much again as its size, flushes to empty, and refills to its size.
struct Dpdk2211 {
  static constexpr PolicyTraits kTraits = dpdk_traits("dpdk-22.11");
  static constexpr size_t bucket_items(size_t size) { return size * 3 / 2; }

  bool alloc(Miss& miss, std::span<void*> out) {
    const size_t missing = out.size() - miss.front.stack.size();
    return dpdk_refill(miss, out, missing > kDpdkMaxCacheSize ? 0 : miss.size);
  }

  void free(Miss& miss, std::span<void* const> items) {
    if (items.size() > bucket_items(miss.size)) return miss.bypass(items);
    miss.flush(miss.front.stack, items, items.size());
  }
};

// Holds its size, and moves half of that either way.
struct Dpdk2607 {
  static constexpr PolicyTraits kTraits = dpdk_traits("dpdk-26.07");
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) {
    const size_t missing = out.size() - miss.front.stack.size();
    const size_t half = miss.size / 2;
    return dpdk_refill(miss, out, missing > half ? 0 : half - missing);
  }

  void free(Miss& miss, std::span<void* const> items) {
    const size_t half = miss.size / 2;
    if (items.size() > half) return miss.bypass(items);
    Stack& stack = miss.front.stack;
    miss.flush(stack, items, stack.size() - half + items.size());
  }
};

}  // namespace uzone::internal

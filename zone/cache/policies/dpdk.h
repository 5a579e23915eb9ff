// DPDK's per-lcore mempool cache, by the three rules that it has had.
#pragma once

#include <uzone/zone/cache/miss.h>

#include <algorithm>
#include <array>

namespace uzone::internal {

inline constexpr size_t kDpdkMaxCacheSize = 512;  // RTE_MEMPOOL_CACHE_MAX_SIZE

constexpr PolicyTraits dpdk_traits(std::string_view name) {
  return {.name = name, .min_size = 0, .max_size = kDpdkMaxCacheSize, .depot = DepotOrder::fifo};
}

// A refill is all or nothing. If it is refused, or would bring nothing, fetch just what is missing.
inline bool dpdk_refill(Miss& miss, std::span<void*> out, size_t spare) {
  return (spare != 0 && miss.refill(out, spare, spare)) || miss.refill(out, 0, 0);
}

// The cache of DPDK 21.11 and earlier. On reaching 1.5 times its size it flushes down to its size,
// and it refills to its size. A get of that size or more bypasses the cache, whatever the cache
// holds.
struct Dpdk2111 final : Policy {
  static constexpr PolicyTraits kTraits = dpdk_traits("dpdk-21.11");
  static constexpr size_t bucket_items(size_t size) { return size < 2 ? 0 : size * 3 / 2 - 1; }
  static constexpr LongestHits longest_hits(size_t size) {
    return {.alloc = std::max<size_t>(size, 1) - 1, .free = kDpdkMaxCacheSize};
  }

  bool alloc(Miss& miss, std::span<void*> out) override {
    return (out.size() < miss.size && miss.refill(out, miss.size, miss.size)) || miss.fetch(out);
  }

  // This flush sends the newest items to the depot, and keeps the oldest.
  void free(Miss& miss, std::span<void* const> items) override {
    if (items.size() > kDpdkMaxCacheSize || miss.size < 2) return miss.bypass(items);
    Stack& stack = miss.front.stack;
    const size_t kept = miss.size - std::min(miss.size, stack.size());
    stack.push_bulk(items.first(kept));
    std::array<void*, kDpdkMaxCacheSize * 3 / 2> leaving;
    const size_t above = stack.size() - miss.size;
    stack.pop_bulk({leaving.data(), above});
    miss.bypass(
        {leaving.data(), std::copy(items.begin() + kept, items.end(), leaving.data() + above)});
  }
};

// The cache of DPDK 22.11 to 25.11. It holds 1.5 times its size, flushes to empty, and refills to
// its size.
struct Dpdk2211 final : Policy {
  static constexpr PolicyTraits kTraits = dpdk_traits("dpdk-22.11");
  static constexpr size_t bucket_items(size_t size) { return size * 3 / 2; }

  bool alloc(Miss& miss, std::span<void*> out) override {
    const size_t missing = out.size() - miss.front.stack.size();
    return dpdk_refill(miss, out, missing > kDpdkMaxCacheSize ? 0 : miss.size);
  }

  void free(Miss& miss, std::span<void* const> items) override {
    if (items.size() > bucket_items(miss.size)) return miss.bypass(items);
    miss.flush(miss.front.stack, items, items.size());
  }
};

// The cache of DPDK 26.07. It holds its size, and a refill or a flush moves half of that.
struct Dpdk2607 final : Policy {
  static constexpr PolicyTraits kTraits = dpdk_traits("dpdk-26.07");
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) override {
    const size_t missing = out.size() - miss.front.stack.size();
    const size_t half = miss.size / 2;
    return dpdk_refill(miss, out, missing > half ? 0 : half - missing);
  }

  void free(Miss& miss, std::span<void* const> items) override {
    const size_t half = miss.size / 2;
    if (items.size() > half) return miss.bypass(items);
    Stack& stack = miss.front.stack;
    miss.flush(stack, items, stack.size() - half + items.size());
  }
};

}  // namespace uzone::internal

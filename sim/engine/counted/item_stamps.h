// Tracks each item without extra memory. A counted item is only a number, so the number can carry
// its history, its *stamp*: a live item holds the CPU that allocated it, and a free item the time
// of its free. Time here is a count of the zone's frees.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/engine/counted/counts.h"
#include "sim/engine/limits/homes.h"

namespace zonesim {

class ItemStamps {
 public:
  // Each of these takes an item, and returns it with its new stamp.
  [[gnu::always_inline]] void* allocated(void* free_item, uint32_t cpu) {
    ++by_width_[std::bit_width((2 * (clock_ - stamp(free_item))) | 1) - 1];
    return item(first_cpu_ + cpu);
  }

  [[gnu::always_inline]] void* freed(void* live_item, uint32_t cpu) {
    if (!was_allocated_by(live_item, cpu)) freed_elsewhere(stamp(live_item), cpu);
    return item(++clock_);
  }

  bool was_allocated_by(void* live_item, uint32_t cpu) const {
    return stamp(live_item) == first_cpu_ + cpu;
  }

  // For an object from before the trace, whose CPU nobody knows.
  void* adopted(void* free_item) {
    if (clock_ - stamp(free_item) >= kLongAgo / 2) ++first_seen_live_;
    return item(kAdopted);
  }

  // Forgets every item's history. It may be called only once.
  void restart() {
    *this = {};
    clock_ = 2 * kLongAgo;
    first_cpu_ = 2 * kCpus;
  }

  void add_to(Counts& counts) const {
    counts.remote_frees = remote_frees_;
    counts.distinct_items = first_seen_live_;
    std::copy_n(by_width_.begin(), counts.reuses.size(), counts.reuses.begin());
    for (size_t i = counts.reuses.size(); i < by_width_.size(); ++i)
      counts.distinct_items += by_width_[i];
  }

 private:
  // Further back than any real distance, so a first use falls beyond Counts::reuses.
  static constexpr uint64_t kLongAgo = uint64_t{1} << (kReuseClasses + 8);
  static_assert((3 * kLongAgo & kHomeBits) == 0);
  static constexpr uint64_t kCpus = 1 << 16;
  static constexpr uint64_t kAdopted = 2;

  static uint64_t stamp(void* item) { return reinterpret_cast<uintptr_t>(item); }
  static void* item(uint64_t stamp) { return reinterpret_cast<void*>(stamp); }

  void freed_elsewhere(uint64_t owner, uint32_t cpu) {
    if (owner == kAdopted) return;
    remote_frees_ += owner % kCpus != cpu ? 1 : 0;
    first_seen_live_ += owner < first_cpu_ ? 1 : 0;
  }

  uint64_t clock_ = kLongAgo;
  uint64_t first_cpu_ = kCpus;  // the stamp of an item that CPU 0 allocates
  uint64_t remote_frees_ = 0;
  uint64_t first_seen_live_ = 0;
  std::array<uint64_t, 64> by_width_{};  // allocations, by the bit width of the distance
};

}  // namespace zonesim

// The rules of docs/reference/policies.md on fill levels alone, for a depot that never refuses.
#pragma once

#include <uzone/zone/cache/policy_traits.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/zone/calls.h"

namespace uzone::test {

// The distance that `adaptive` leaves from the side that missed, at a fixed capacity.
class AdaptiveReference {
 public:
  size_t distance(bool full, int64_t capacity, int64_t call, int64_t overshoot) {
    Entry miss{.full = full, .repeats = !log_.empty() && log_.back().full == full, .call = call};
    if (!log_.empty() && !log_.back().at_wall) {
      Mean& mean = means_[log_.back().repeats];
      const int64_t suggested = log_.back().share / 2 + (miss.repeats ? 49152 : -16384);
      mean.value += (suggested - mean.value) / std::min<int64_t>(16 + ++mean.samples, 64);
    }
    int64_t distance = 0;
    if (capacity != 0) {
      distance = call == 1 ? single(miss, capacity) : bulk(miss, capacity);
      settle(miss, capacity);
      distance = stop_at_wall(miss, capacity, overshoot, distance);
    }
    log_.push_back(miss);
    sent_ += (full ? 1 : -1) * (overshoot + distance);
    return distance;
  }

 private:
  struct Entry {
    bool full;
    bool repeats;
    int64_t call;
    int64_t unit = 1;
    int64_t share = 0;  // in 65,536ths
    bool at_wall = false;
  };
  struct Mean {
    int64_t value = 40960;
    int64_t samples = 0;
  };
  struct Wall {
    int64_t position;
    int approaches = 0;
    int misses_away = 0;
  };

  int64_t wanted(const Entry& miss) const {
    return std::clamp<int64_t>(means_[miss.repeats].value, 0, 65536);
  }

  const Entry* last_with(bool Entry::* field, const Entry& miss) const {
    const auto found = std::find_if(log_.rbegin(), log_.rend(),
                                    [&](const Entry& old) { return old.*field == miss.*field; });
    return found == log_.rend() ? nullptr : &*found;
  }

  int64_t bulk(Entry& miss, int64_t capacity) const {
    const Entry* last = last_with(&Entry::full, miss);
    if (last != nullptr && last->call == miss.call && miss.call <= capacity) miss.unit = miss.call;
    const int64_t most = capacity / miss.unit;
    const int64_t units = std::llround(static_cast<double>(wanted(miss) * most) / 65536);
    miss.share = 65536 * units / most;
    return miss.full ? capacity - (most - units) * miss.unit : units * miss.unit;
  }

  int64_t single(Entry& miss, int64_t capacity) const {
    for (const int64_t unit : {2, 4, 8, 16, 32}) {
      if (3 * unit <= capacity || 2 * unit == capacity) miss.unit = unit;
    }
    const int64_t exact = capacity * wanted(miss) / 65536;
    int64_t best = wanted(miss) == 65536 ? capacity : -1;
    for (int64_t d = 0; d <= capacity && wanted(miss) != 65536; ++d) {
      const int64_t net = sent_ + (miss.full ? 1 : -1) * (d + 1);
      if (d + 1 < miss.unit / 2 || net % miss.unit != 0) continue;
      if (best < 0 || std::abs(d - exact) <= std::abs(best - exact)) best = d;
    }
    miss.share = 65536 * best / capacity;
    return best;
  }

  void settle(const Entry& miss, int64_t capacity) {
    const Entry* last = last_with(&Entry::repeats, miss);
    if (last == nullptr || (miss.call == 1 && 2 * miss.unit == capacity)) return;
    const double fall = static_cast<double>((last->share - miss.share) * capacity) / 65536;
    if (fall <= 0.75 * static_cast<double>(miss.unit) || miss.share >= wanted(miss)) return;
    means_[miss.repeats].value = (means_[miss.repeats].value + miss.share) / 2;
  }

  int64_t stop_at_wall(Entry& miss, int64_t capacity, int64_t overshoot, int64_t distance) {
    const int64_t position = miss.full ? sent_ + capacity + overshoot : overshoot - sent_;
    Wall& wall = walls_[miss.full];
    const int64_t ahead = last_with(&Entry::full, miss) == nullptr ? -1 : wall.position - position;
    const int64_t useless = miss.full && miss.call != 1 ? capacity % miss.unit : 0;
    if (ahead < 0 || wall.misses_away == 64 || wall.approaches == 128) {
      wall = {.position = position + (miss.call == 1 ? miss.unit - 1 : 0)};
    } else if (ahead > capacity || ahead > distance - useless + capacity / 8) {
      ++wall.misses_away;
    } else {
      wall.misses_away = 0;
      miss.at_wall = ++wall.approaches > 3;
    }
    return miss.at_wall ? ahead : distance;
  }

  std::vector<Entry> log_;
  std::array<Mean, 2> means_{};  // by whether the miss repeats
  std::array<Wall, 2> walls_{};  // by whether it is on the full side
  int64_t sent_ = 0;
};

class Reference {
  using SlotKind = internal::SlotKind;

 public:
  static bool knows(std::string_view name) {
    return name == "adaptive" || name == "none" || name == "dpdk-22.11" || name == "dpdk-26.07" ||
           name == "dpdk-21.11" || name == "levels" || has_two_buckets(name);
  }

  Reference(std::string_view name, size_t size, SlotKind slot)
      : name_(name), size_(size), cpu_slot_(slot == SlotKind::cpu), slot_(slot), room_(size) {
    if (name == "dpdk-22.11") room_ = size * 3 / 2;
    if (name == "dpdk-21.11") room_ = size < 2 ? 0 : size * 3 / 2 - 1;
    if ((name == "adaptive" || name == "levels") && slot != SlotKind::none) room_ = size - 1;
  }

  void alloc(size_t caller, size_t n, bool bulk) {
    Cpu& cpu = cpus_[caller];
    call_ = n;
    if (n == 0 || (!bulk && std::exchange(slot_of(cpu), false))) return;
    cpu.started = true;
    const auto hits = [&] {
      return n == 0 || (n <= cpu.level && (name_ != "dpdk-21.11" || n < size_));
    };
    if (!hits() && std::exchange(cpu.slot, false)) --n;
    if (hits()) {
      cpu.level -= n;
    } else if (has_two_buckets(name_)) {
      while (n-- != 0) alloc_from_two(cpu);
    } else if (name_ == "dpdk-21.11") {
      trip(n >= size_ ? n : n + size_ - std::exchange(cpu.level, size_));
    } else {
      refill(cpu, n - cpu.level);
    }
  }

  void free(size_t caller, size_t n, bool bulk) {
    Cpu& cpu = cpus_[caller];
    call_ = n;
    if (n == 0 || (!bulk && slot_ == SlotKind::global && !std::exchange(global_, true))) return;
    size_t& level = name_ == "uma-2008" ? cpu.other : cpu.level;
    const bool started = std::exchange(cpu.started, true);
    const auto hits = [&] { return level + n <= room_ && (name_ != "dpdk-21.11" || n <= 512); };
    const bool bulk_hit = bulk && started && hits();
    if (!bulk_hit && cpu_slot_ && !std::exchange(cpu.slot, true)) --n;
    if (hits()) {
      level += n;
    } else if (has_two_buckets(name_)) {
      while (n-- != 0) free_to_two(cpu, level);
    } else {
      overflow(cpu, n);
    }
  }

  // A trip for each bucket that has items. The slot's item goes with the first bucket.
  void flush(size_t caller) {
    Cpu& cpu = cpus_[caller];
    (has_two_buckets(name_) ? cpu.other : cpu.level) += cpu.slot ? 1 : 0;
    if (cpu.other != 0) send(cpu.other);
    if (cpu.level != 0) send(cpu.level);
    cpu = {.has_fetched = cpu.has_fetched, .adaptive = cpu.adaptive};
  }

  size_t cached(size_t caller) const {
    return cpus_[caller].level + cpus_[caller].other + (cpus_[caller].slot ? 1 : 0);
  }

  size_t refill_percent = 50;  // under `levels`
  size_t flush_percent = 50;

  size_t trips = 0;
  size_t moved = 0;

 private:
  struct Cpu {
    size_t level = 0;
    size_t other = 0;
    bool slot = false;
    bool started = false;  // a cache's first call always misses
    bool has_fetched = false;
    AdaptiveReference adaptive = {};
  };

  static bool has_two_buckets(std::string_view name) {
    return name == "uma" || name == "uma-2008" || name == "magazine";
  }

  bool& slot_of(Cpu& cpu) { return slot_ == SlotKind::global ? global_ : cpu.slot; }

  void trip(size_t items) {
    ++trips;
    moved += items;
  }

  void send(size_t items) {
    trip(items);
    in_depot_ += items;
  }

  bool can_swap(const Cpu& cpu) const { return name_ != "uma-2008" || cpu.has_fetched; }

  void alloc_from_two(Cpu& cpu) {
    if (cpu.level == 0 && can_swap(cpu)) std::swap(cpu.level, cpu.other);
    if (cpu.level == 0) {
      trip(cpu.level = name_ == "magazine" && in_depot_ < size_ ? 1 : size_);
      in_depot_ -= std::min(in_depot_, cpu.level);
      cpu.has_fetched = true;
    }
    --cpu.level;
  }

  void free_to_two(Cpu& cpu, size_t& level) {
    if (level == size_ && can_swap(cpu)) std::swap(cpu.level, cpu.other);
    if (level == size_) send(std::exchange(level, 0));
    ++level;
  }

  size_t own_capacity() const { return room_ + (cpu_slot_ ? 1 : 0); }

  size_t adaptive_distance(Cpu& cpu, bool full, size_t overshoot) const {
    return cpu.adaptive.distance(full, static_cast<int64_t>(own_capacity()),
                                 static_cast<int64_t>(call_), static_cast<int64_t>(overshoot));
  }

  void refill(Cpu& cpu, size_t missing) {
    size_t level = 0;
    if (name_ == "adaptive") level = adaptive_distance(cpu, false, missing);
    if (name_ == "levels") level = own_capacity() * refill_percent / 100;
    if (name_ == "dpdk-22.11" && missing <= 512) level = size_;
    if (name_ == "dpdk-26.07" && missing <= size_ / 2) level = size_ / 2 - missing;
    trip(missing + level);
    cpu.slot = level > room_;
    cpu.level = level - (cpu.slot ? 1 : 0);
  }

  void overflow(Cpu& cpu, size_t n) {
    size_t all = cpu.level + n;
    if (name_ == "adaptive" || name_ == "levels") {
      const size_t level = name_ == "levels"
                               ? own_capacity() * flush_percent / 100
                               : own_capacity() - adaptive_distance(cpu, true, all - room_);
      if (level <= room_) all += std::exchange(cpu.slot, false) ? 1 : 0;
      cpu.level = std::min(level, room_);
    }
    if (name_ == "dpdk-21.11" && n <= 512 && size_ >= 2) cpu.level = size_;
    if (name_ == "dpdk-22.11" && n <= room_) cpu.level = n;
    if (name_ == "dpdk-26.07" && n <= size_ / 2) cpu.level = all - size_ / 2;
    trip(all - cpu.level);
  }

  std::string_view name_;
  size_t size_;
  bool cpu_slot_;
  SlotKind slot_;
  size_t room_;          // of one bucket
  size_t in_depot_ = 0;  // kept for the two-bucket policies
  bool global_ = false;
  size_t call_ = 0;  // the size of the call in hand
  std::array<Cpu, kCallers> cpus_{};
};

}  // namespace uzone::test

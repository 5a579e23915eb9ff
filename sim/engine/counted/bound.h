// The fewest trips that any cache of a given capacity could make, knowing the future.
#pragma once

#include <algorithm>
#include <cstdint>

namespace zonesim {

// One CPU's calls to one zone. Follow the balance, frees minus allocations. Calls need no trip for
// as long as the balance swings by no more than the capacity, given the right fill level to start
// from. A trip may leave any level, so it is best made as late as possible: at the call that
// stretches the swing too far. A call within the swing so far costs one addition and one
// comparison.
class Bound {
 public:
  // An empty cache is one whose balance has already fallen by the whole capacity.
  explicit Bound(uint32_t capacity) : capacity_(capacity), whole_{.highest = capacity} {
    after_fill_ = whole_;
  }

  void alloc(uint64_t count) {
    balance_ -= static_cast<int64_t>(count);
    if (balance_ < floor_) [[unlikely]]
      stretch();
  }

  void free(uint64_t count) {
    balance_ += static_cast<int64_t>(count);
    if (balance_ > ceiling_) [[unlikely]]
      stretch();
  }

  // Starts a second count here, where the rings are full, from the best fill level. It may come out
  // lower than the rise in trips() over the same calls.
  void end_fill() {
    after_fill_ = {.lowest = balance_, .highest = balance_};
    floor_ = ceiling_ = balance_;
  }

  // Starts both counts again, from any fill level.
  void restart() {
    end_fill();
    whole_ = after_fill_;
  }

  uint64_t trips() const { return whole_.trips; }
  uint64_t trips_after_fill() const { return after_fill_.trips; }

 private:
  struct Swing {
    int64_t lowest = 0;  // balance since the last trip
    int64_t highest = 0;
    uint64_t trips = 0;
  };

  [[gnu::noinline]] void stretch() {
    for (Swing* swing : {&whole_, &after_fill_}) {
      swing->lowest = std::min(swing->lowest, balance_);
      swing->highest = std::max(swing->highest, balance_);
      if (swing->highest - swing->lowest > capacity_)
        *swing = {balance_, balance_, swing->trips + 1};
    }
    floor_ = std::max(whole_.lowest, after_fill_.lowest);
    ceiling_ = std::min(whole_.highest, after_fill_.highest);
  }

  int64_t balance_ = 0;
  int64_t floor_ = 0;  // between these two, neither swing grows
  int64_t ceiling_ = 0;
  int64_t capacity_;
  Swing whole_;
  Swing after_fill_;
};

}  // namespace zonesim

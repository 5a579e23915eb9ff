// The default policy: one bucket, refilled or flushed to a level learnt from its own misses.
//
// A miss either *repeats* the side of the one before (empty or full) or reverses it. As a branch
// predictor does, the policy keeps the chance of a repeat for each pattern of the last three
// misses. The likelier a repeat, the further from this side it leaves the level. That settles at
// the far end for a pipeline, in the middle for a random walk, and just short of the end for a
// noisy drift.
//
// Bursts of random depth that always drain to the same point defeat it: the sides alone do not
// show how far away that point is.
#pragma once

#include <uzone/zone/cache/miss.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace uzone::internal {

class Adaptive {
 public:
  static constexpr PolicyTraits kTraits{
      .name = "adaptive", .size_counts_slot = true, .slot = SlotKind::cpu, .recover = true};
  static constexpr size_t bucket_items(size_t size) { return size; }
  static constexpr bool kFitsAnyCapacity = true;

  bool alloc(Miss& miss, std::span<void*> out) {
    Front& front = miss.front;
    const size_t capacity = front.stack.capacity() + (front.slot.empty() ? 1 : 0);
    if (!miss.refill(out, 0, distance(Side::empty, capacity, miss.call_size()))) return false;
    // A bucket has room for the slot's item beyond the stack's limit.
    if (front.stack.top > front.stack.limit) front.slot.push(*--front.stack.top);
    return true;
  }

  void free(Miss& miss, std::span<void* const> items) {
    Front& front = miss.front;
    const size_t capacity = front.stack.capacity() + (front.slot.full() ? 1 : 0);
    if (front.slot.pop(*front.stack.top)) ++front.stack.top;
    miss.flush(front.stack, items, capacity - distance(Side::full, capacity, miss.call_size()));
  }

 private:
  enum class Side : uint8_t { neither, empty, full };

  // A mean of the outcomes so far, at first; later it forgets the old ones.
  struct Chance {
    static constexpr int32_t kCertain = 1 << 16;
    static constexpr int32_t kMemory = 32;

    void learn(bool happened) {
      weight = std::min(weight + 1, kMemory);
      value += ((happened ? kCertain : 0) - value) / weight;
    }

    int32_t value = kCertain / 2;
    int32_t weight = 4;  // of the even odds it starts with
  };

  // How far from `side` to leave the fill level: from 1 to `capacity`, unless that is 0.
  size_t distance(Side side, size_t capacity, size_t call_size) {
    if (last_ != Side::neither) {
      const bool repeated = side == last_;
      repeats_[pattern_].learn(repeated);
      pattern_ = (pattern_ * 2 + (repeated ? 1 : 0)) % repeats_.size();
    }
    last_ = side;

    // 5/4 of the chance, less 1/16: so the far end is reached short of certainty.
    const int64_t share = (20 * int64_t{repeats_[pattern_].value} - Chance::kCertain) / 16;
    const size_t wanted = capacity * std::max<int64_t>(share, 0) / Chance::kCertain;
    // Calls of one size can use only whole multiples of it.
    const size_t unit = call_size * 2 <= capacity ? call_size : 1;
    return std::min(std::max((wanted + unit / 2) / unit, size_t{1}), capacity / unit) * unit;
  }

  std::array<Chance, 8> repeats_;
  uint8_t pattern_ = 0;
  Side last_ = Side::neither;
};

}  // namespace uzone::internal

// Timers, earliest first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace zonesim {

inline constexpr uint64_t kNever = UINT64_MAX;

// Which of two timers with the same time comes first: the lower id, or whichever the heap's layout
// favours, which is cheaper. Either way it is the same on every machine.
enum class Ties : uint8_t { lowest_id, heap_order };

// A heap of our own, because the standard one cannot postpone its first entry in one step. It is
// padded with kNever, so that neither an empty heap nor an only child needs a test.
template <Ties kTies = Ties::lowest_id>
class TimerHeap {
 public:
  uint64_t next_ns() const { return time_of(heap_[1]); }
  uint32_t next_id() const { return static_cast<uint32_t>(heap_[1]); }

  void push(uint64_t time_ns, uint32_t id) {
    if (++size_ + 1 == heap_.size()) heap_.push_back(kPadding);
    const Key key = key_of(time_ns, id);
    size_t hole = size_;
    for (; before(key, heap_[hole / 2]); hole /= 2) heap_[hole] = heap_[hole / 2];
    heap_[hole] = key;
  }

  void pop() {
    const Key last = heap_[size_];
    heap_[size_] = kPadding;
    if (--size_ != 0) replace_next(last);
  }

  // Gives the next timer a later time.
  void postpone_next(uint64_t time_ns) { replace_next(key_of(time_ns, next_id())); }

 private:
  using Key = __uint128_t;
  static constexpr Key kPadding = ~Key{0};

  static Key key_of(uint64_t time_ns, uint32_t id) { return Key{time_ns} << 64 | id; }
  static uint64_t time_of(Key key) { return static_cast<uint64_t>(key >> 64); }
  static bool before(Key a, Key b) {
    return kTies == Ties::lowest_id ? a < b : time_of(a) < time_of(b);
  }

  // The new key usually belongs near the bottom, so sink the hole all the way, which takes no
  // unpredictable branch, and rise from there.
  void replace_next(Key key) {
    size_t hole = 1;
    while (2 * hole <= size_) {
      const size_t child = 2 * hole + before(heap_[2 * hole + 1], heap_[2 * hole]);
      heap_[hole] = heap_[child];
      hole = child;
    }
    for (; hole > 1 && !before(heap_[hole / 2], key); hole /= 2) heap_[hole] = heap_[hole / 2];
    heap_[hole] = key;
  }

  std::vector<Key> heap_ = {0, kPadding};  // the root is at 1; the 0 before it stops push()
  size_t size_ = 0;
};

}  // namespace zonesim

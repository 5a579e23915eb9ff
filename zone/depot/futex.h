// Sleeping on a futex. Unlike libc's ways to wait, these are not cancellation points, and they
// leave errno alone.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace uzone::internal {

// Sleeps if `word` is still `value`. It may return early.
void futex_wait(std::atomic<uint32_t>& word, uint32_t value,
                std::chrono::nanoseconds timeout = std::chrono::nanoseconds::max());
void futex_wake_one(std::atomic<uint32_t>& word);

// A lock for sections of a few dozen instructions, in four bytes. A waiter spins for about as long
// as such a section takes. After that the holder has probably lost its CPU, so the waiter sleeps.
class BriefLock {
 public:
  void lock() {
    uint32_t expected = kFree;
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) [[unlikely]] {
      lock_slow();
    }
  }
  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kAwaited) [[unlikely]] {
      futex_wake_one(state_);
    }
  }

 private:
  static constexpr uint32_t kFree = 0;
  static constexpr uint32_t kHeld = 1;
  static constexpr uint32_t kAwaited = 2;

  void lock_slow();

  std::atomic<uint32_t> state_ = kFree;
};

}  // namespace uzone::internal

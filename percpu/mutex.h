// The library's lock, in four bytes that name its holder.
//
// A waiter spins for about as long as a short section takes, and then sleeps until it is woken. If
// a millisecond passes, the holder has probably lost its CPU, and the waiter lends it its priority.
// A mutex with the kernel's priority inheritance would do that too. But it hands the lock to a
// sleeping waiter, so with more threads than CPUs every call would cost a context switch.
#pragma once

#include <uzone/percpu/assertion.h>
#include <uzone/percpu/futex.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace uzone::internal {

class Mutex {
 public:
  using Clock = std::chrono::steady_clock;

  void lock();
  bool try_lock();
  void unlock();
  // By this thread.
  bool is_held() const {
    return (word_.load(std::memory_order_relaxed) & kHolder) == this_thread_id();
  }

 private:
  friend class Fork;

  static constexpr uint32_t kHolder = kThreadIdLimit - 1;
  static constexpr uint32_t kForFork = 1U << 30;  // a fork handler took it
  static constexpr uint32_t kAwaited = 1U << 31;

  bool take(uint32_t as);
  [[gnu::noinline]] bool wait_and_take(uint32_t as, Clock::time_point deadline);

  std::atomic<uint32_t> word_ = 0;
};

}  // namespace uzone::internal

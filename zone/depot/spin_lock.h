// The spin lock of `slot=global`, as in the one-element cache proposed for FreeBSD in 2008.
#pragma once

#include <uzone/percpu/backoff.h>

#include <atomic>

namespace uzone::internal {

class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      lock_slow();
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void lock_slow() {
    Backoff backoff;
    do {
      while (held_.load(std::memory_order_relaxed)) backoff.wait();
    } while (held_.exchange(true, std::memory_order_acquire));
  }

  std::atomic<bool> held_ = false;
};

}  // namespace uzone::internal

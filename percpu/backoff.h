// Waiting for another thread to leave a short section.
#pragma once

#include <sched.h>
#include <uzone/percpu/futex.h>

#include <chrono>

namespace uzone::internal {

// Tells the processor that this is one turn of a spin loop.
inline void cpu_relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins, then yields, then sleeps.
class Backoff {
 public:
  // Name the thread that is in the section, if it is known. It may have lost its CPU to a thread of
  // higher priority, and then borrows the caller's.
  void wait(ThreadId holder = 0) {
    if (rounds_ >= kSpins + kYields) return lend_priority(holder, std::chrono::microseconds(100));
    rounds_++ < kSpins ? cpu_relax() : void(sched_yield());
  }

 private:
  static constexpr unsigned kSpins = 256;
  static constexpr unsigned kYields = 16;

  unsigned rounds_ = 0;
};

}  // namespace uzone::internal

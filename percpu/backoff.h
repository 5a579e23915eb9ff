// Waiting for another thread to leave a short section.
#pragma once

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace uzone::internal {

// Tells the processor that this is one turn of a spin loop.
inline void cpu_relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins, then yields, then sleeps. The sleep lets a preempted thread of lower priority finish.
class Backoff {
 public:
  void wait() {
    if (rounds_ < kSpins) {
      cpu_relax();
    } else if (rounds_ < kSpins + kYields) {
      sched_yield();
    } else {
      const timespec nap{.tv_sec = 0, .tv_nsec = 50'000};
      // Not through libc, where a thread can be cancelled.
      syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, nullptr);
      return;
    }
    ++rounds_;
  }

 private:
  static constexpr unsigned kSpins = 256;
  static constexpr unsigned kYields = 16;

  unsigned rounds_ = 0;
};

}  // namespace uzone::internal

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
  void wait() {
    if (is_long()) {
      std::atomic<uint32_t> never_woken = 0;
      return futex_wait(never_woken, 0, std::chrono::microseconds(100));
    }
    rounds_++ < kSpins ? cpu_relax() : void(sched_yield());
  }
  // So long that the other thread has probably lost its CPU.
  bool is_long() const { return rounds_ >= kSpins + kYields; }

 private:
  static constexpr unsigned kSpins = 256;
  static constexpr unsigned kYields = 16;

  unsigned rounds_ = 0;
};

}  // namespace uzone::internal

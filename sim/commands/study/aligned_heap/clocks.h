// The time-stamp counter, in which mheap reports its costs.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace zonesim::aligned_heap {

// Where there is no such counter, a clock is a nanosecond.
// Neither the compiler nor the processor moves work across a reading.
inline uint64_t read_clocks() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
#ifdef __x86_64__
  __builtin_ia32_lfence();
  const uint64_t now = __builtin_ia32_rdtsc();
  __builtin_ia32_lfence();
#else
  const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
#endif
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return now;
}

}  // namespace zonesim::aligned_heap

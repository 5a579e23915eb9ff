// The time of a recorded call, in ticks that all CPUs agree on.
#pragma once

#include <cstdint>

namespace uzone::internal::trace {

uint64_t monotonic_ns();

// Ticks are those of the time-stamp counter where the kernel trusts it, and else nanoseconds.
class Clock {
 public:
  // Call it before the first reading. Throws std::system_error.
  static void choose();

  // The processor may take this reading before earlier loads have finished. It costs half as much
  // as after_loads().
  [[gnu::always_inline]] static uint64_t loose() {
#if defined(__x86_64__)
    if (uses_counter_) [[likely]] {
      return __builtin_ia32_rdtsc();
    }
#endif
    return monotonic_ns();
  }

  [[gnu::always_inline]] static uint64_t after_loads() {
    finish_all();
    return loose();
  }

  // No later instruction starts before the earlier ones have finished.
  [[gnu::always_inline]] static void finish_all() {
#if defined(__x86_64__)
    asm volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    asm volatile("dsb ld; isb" ::: "memory");
#endif
  }

 private:
  static inline bool uses_counter_ = false;
};

// Turns ticks into nanoseconds since it was made, along a line through two readings of both clocks.
class TickScale {
 public:
  // Takes the second reading again, and returns its ticks.
  uint64_t update();

  uint64_t first_tick() const { return first_tick_; }
  uint64_t ns_at(uint64_t tick) const {
    return static_cast<int64_t>(static_cast<double>(static_cast<int64_t>(tick - first_tick_)) *
                                ns_per_tick_);
  }

 private:
  uint64_t first_ns_ = monotonic_ns();
  uint64_t first_tick_ = Clock::after_loads();
  double ns_per_tick_ = 1;
};

}  // namespace uzone::internal::trace

// Running work on threads that are pinned to the host's cores and start together.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

namespace zonesim {

// The machine would not give what a measurement needs. The message is a clause that says what.
struct CannotMeasure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The cores that the process may use. Throws CannotMeasure if there is none.
std::vector<int> cores_to_time_on();

// Calls work(i) on a new thread pinned to cores[i], for every i at once; `work` must not throw.
// Each thread first calls `prepare`, if there is one, outside the clock.
// Returns the time from the first call's start to the last one's end. If a thread cannot be started
// or pinned, it calls nothing and throws CannotMeasure.
std::chrono::nanoseconds run_pinned(std::span<const int> cores,
                                    const std::function<void(size_t thread)>& work,
                                    void (*prepare)() = nullptr);

// The calling thread's two clocks, or the time between two readings of them.
struct ThreadTime {
  static ThreadTime now();

  ThreadTime operator-(const ThreadTime& earlier) const {
    return {elapsed - earlier.elapsed, busy - earlier.busy};
  }
  bool lost_its_core() const { return elapsed - busy > elapsed / 20; }

  std::chrono::nanoseconds elapsed;
  std::chrono::nanoseconds busy;  // on a processor
};

// One core's clock rate under load, measured with a chain of additions that each take a cycle.
// Throws CannotMeasure.
double cycles_per_ns(int core);

// A `prepare` for run_pinned(). It calls Port::enter_thread(), for allocators that need each thread
// to register.
template <class Port>
void enter_thread() {
  if constexpr (requires { Port::enter_thread(); }) Port::enter_thread();
}

// One turn of a loop that waits for another thread. It spins at first, and then gives the core up,
// in case that thread needs it. Unlike the library's Backoff it never sleeps, since a sleep would
// distort the timing.
void back_off(uint64_t turn);

}  // namespace zonesim

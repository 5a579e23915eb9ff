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

// The kernel's number for a thread. It is never 0, and is below kThreadIdLimit.
using ThreadId = uint32_t;
inline constexpr ThreadId kThreadIdLimit = 1 << 29;

// 0 until the thread first asks. A forked child must set it to 0 again.
inline constinit thread_local ThreadId known_thread_id = 0;
ThreadId ask_thread_id();
inline ThreadId this_thread_id() {
  const ThreadId known = known_thread_id;
  return known != 0 ? known : ask_thread_id();
}

// Sleeps for `time`. If the caller's real-time priority is higher than that of `thread`, that runs
// at the caller's priority meanwhile. With a `thread` of 0, or before Linux 5.14, it only sleeps.
void lend_priority(ThreadId thread, std::chrono::nanoseconds time);

}  // namespace uzone::internal

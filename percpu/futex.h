// Sleeping on a futex. Unlike libc's ways to wait, these are not cancellation points, and they
// leave errno alone.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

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

// A bit for each thread that is in lend_priority(). A forked child must set it to 0 again.
alignas(64) inline constinit std::atomic<uint32_t> priority_lenders = 0;

// Waits until `holder` calls return_priority(), or is off its CPU once `time` has passed. If the
// caller's real-time priority is the higher, the holder runs at that meanwhile. `still_holds` is
// asked once the loan can be seen, and must be true only if the holder has yet to make that call.
//
// False if it did not sleep: `still_holds` was false, too many threads are lending, or Linux is
// older than 5.14.
bool lend_priority(ThreadId holder, std::chrono::nanoseconds time,
                   const std::function<bool()>& still_holds);

void end_priority_loans();
// For a thread that has just left a section. It is safe in a signal handler.
inline void return_priority() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (priority_lenders.load() != 0) [[unlikely]] {
    end_priority_loans();
  }
}

}  // namespace uzone::internal

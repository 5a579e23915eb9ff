#include <uzone/percpu/futex.h>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace uzone::internal {
namespace {

constexpr int kLockPi2 = 13;  // FUTEX_LOCK_PI2, whose timeout is on the monotonic clock

timespec as_timespec(std::chrono::nanoseconds time) {
  return {.tv_sec = time.count() / 1'000'000'000, .tv_nsec = time.count() % 1'000'000'000};
}

// Returns the error, or 0.
int futex(void* word, int operation, uint32_t value, const timespec* time) {
  const int before = errno;
  const bool failed =
      syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, time, nullptr, 0) < 0;
  const int error = failed ? errno : 0;
  errno = before;
  return error;
}

}  // namespace

void futex_wait(std::atomic<uint32_t>& word, uint32_t value, std::chrono::nanoseconds timeout) {
  const timespec wait = as_timespec(timeout);
  futex(&word, FUTEX_WAIT, value, timeout == std::chrono::nanoseconds::max() ? nullptr : &wait);
}

void futex_wake_one(std::atomic<uint32_t>& word) { futex(&word, FUTEX_WAKE, 1, nullptr); }

ThreadId ask_thread_id() { return known_thread_id = static_cast<ThreadId>(syscall(SYS_gettid)); }

// The kernel raises the priority of whichever thread a priority-inheriting futex names as its
// owner. This one is the caller's own, so the other thread need not know of it, and the wait ends
// by its timeout. It succeeds only if that thread exits.
void lend_priority(ThreadId thread, std::chrono::nanoseconds time) {
  std::atomic<uint32_t> word = thread;
  if (thread != 0) {
    const timespec end = as_timespec(std::chrono::steady_clock::now().time_since_epoch() + time);
    const int error = futex(&word, kLockPi2, 0, &end);
    if (error == 0) futex(&word, FUTEX_UNLOCK_PI, 0, nullptr);
    if (error == 0 || error == ETIMEDOUT) return;
  }
  futex_wait(word, word.load(), time);
}

}  // namespace uzone::internal

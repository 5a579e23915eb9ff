#include <uzone/percpu/futex.h>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <ctime>

namespace uzone::internal {
namespace {

constexpr int kLockPi2 = 13;  // FUTEX_LOCK_PI2, whose timeout is on the monotonic clock

// For each bit of priority_lenders, a priority-inheriting futex that names the borrower.
constinit std::array<std::atomic<uint32_t>, 32> loans = {};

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
// owner. The owner must unlock it: for as long as the owner is on a CPU, the kernel has the waiter
// spin, and does not look at its timeout.
bool lend_priority(ThreadId holder, std::chrono::nanoseconds time,
                   const std::function<bool()>& still_holds) {
  const size_t place = std::countr_one(priority_lenders.load());
  if (holder == 0 || place == loans.size()) return false;
  const uint32_t bit = 1U << place;
  if ((priority_lenders.fetch_or(bit) & bit) != 0) return false;
  std::atomic<uint32_t>& loan = loans[place];
  loan = holder;
  bool has_slept = false;
  if (still_holds()) {
    const timespec end = as_timespec(std::chrono::steady_clock::now().time_since_epoch() + time);
    const int error = futex(&loan, kLockPi2, 0, &end);
    if (error == 0) futex(&loan, FUTEX_UNLOCK_PI, 0, nullptr);
    has_slept = error == 0 || error == ETIMEDOUT;
  }
  loan = 0;
  priority_lenders &= ~bit;
  return has_slept;
}

void end_priority_loans() {
  const auto self = static_cast<ThreadId>(syscall(SYS_gettid));
  for (std::atomic<uint32_t>& loan : loans) {
    // A lender that arrives at this moment makes the kernel ask for another try.
    while ((loan.load() & FUTEX_TID_MASK) == self &&
           futex(&loan, FUTEX_UNLOCK_PI, 0, nullptr) == EAGAIN) {
    }
  }
}

}  // namespace uzone::internal

#include <uzone/zone/depot/futex.h>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uzone/percpu/backoff.h>

#include <cerrno>
#include <ctime>

namespace uzone::internal {

void futex_wait(std::atomic<uint32_t>& word, uint32_t value, std::chrono::nanoseconds timeout) {
  const timespec wait{.tv_sec = timeout.count() / 1'000'000'000,
                      .tv_nsec = timeout.count() % 1'000'000'000};
  const int before = errno;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value,
          timeout == std::chrono::nanoseconds::max() ? nullptr : &wait);
  errno = before;
}

void futex_wake_one(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

void BriefLock::lock_slow() {
  constexpr int kSpins = 256;
  for (int spin = 0; spin < kSpins; ++spin) {
    cpu_relax();
    uint32_t seen = state_.load(std::memory_order_relaxed);
    if (seen == kFree && state_.compare_exchange_weak(seen, kHeld, std::memory_order_acquire))
      return;
  }
  while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree)
    futex_wait(state_, kAwaited);
}

}  // namespace uzone::internal

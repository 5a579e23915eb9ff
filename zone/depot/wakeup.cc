#include <uzone/zone/depot/wakeup.h>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace uzone::internal {

void Wakeup::sleep(uint32_t ticket, std::chrono::nanoseconds timeout) {
  const timespec wait{.tv_sec = timeout.count() / 1'000'000'000,
                      .tv_nsec = timeout.count() % 1'000'000'000};
  syscall(SYS_futex, &signals_, FUTEX_WAIT_PRIVATE, ticket, &wait);
}

void Wakeup::signal_slow() {
  signals_.fetch_add(1);
  syscall(SYS_futex, &signals_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace uzone::internal

#include <uzone/zone/record/clock.h>

#include <fcntl.h>
#include <sys/syscall.h>
#include <uzone/zone/record/private_descriptors.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <mutex>
#include <string_view>

namespace uzone::internal::trace {
namespace {

// The kernel takes the counter off this list when it finds that two CPUs disagree.
bool kernel_trusts_counter() {
  constexpr const char* kList =
      "/sys/devices/system/clocksource/clocksource0/available_clocksource";
  PrivateDescriptors descriptors;
  if (descriptors.error() != 0) return false;
  std::array<char, 256> names = {' '};  // each is followed by a space
  descriptors.call(SYS_read, descriptors.call(SYS_openat, AT_FDCWD, kList, O_RDONLY), &names[1],
                   names.size() - 2);
  return std::string_view(names.data()).find(" tsc ") != std::string_view::npos;
}

}  // namespace

uint64_t monotonic_ns() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

void Clock::choose() {
  static std::once_flag once;
  std::call_once(once, [] { uses_counter_ = kernel_trusts_counter(); });
}

uint64_t TickScale::update() {
  // Read both clocks a few times, and keep the pair that was read closest together.
  uint64_t tick = 0;
  for (uint64_t least = UINT64_MAX, tries = 0; tries < 3; ++tries) {
    const uint64_t before = Clock::after_loads();
    const uint64_t ns = monotonic_ns();
    tick = Clock::after_loads();
    if (tick - before >= least) continue;
    least = tick - before;
    ns_per_tick_ = static_cast<double>(ns - first_ns_) /
                   static_cast<double>(std::max<uint64_t>(tick - first_tick_, 1));
  }
  Clock::finish_all();
  return tick;
}

}  // namespace uzone::internal::trace

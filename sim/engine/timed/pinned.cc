// Pins threads to cores, and releases them together once all are ready.
#include "sim/engine/timed/pinned.h"

#include <sched.h>
#include <uzone/percpu/backoff.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <string>
#include <system_error>
#include <thread>

#include "sim/base/host.h"

namespace zonesim {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

std::vector<int> cores_to_time_on() {
  std::vector<int> cores = available_cores();
  if (cores.empty()) throw CannotMeasure("the CPU affinity cannot be read");
  return cores;
}

std::chrono::nanoseconds run_pinned(std::span<const int> cores,
                                    const std::function<void(size_t thread)>& work,
                                    void (*prepare)()) {
  if (cores.empty()) return {};
  std::vector<Clock::time_point> starts(cores.size());
  std::vector<Clock::time_point> ends(cores.size());
  std::atomic<size_t> pinned = 0;
  std::atomic<int> error = 0;

  const auto run = [&](size_t thread) {
    if (!pin_to(cores[thread])) {
      error = errno;
      return;
    }
    if (prepare != nullptr) prepare();
    ++pinned;
    for (uint64_t turn = 0; pinned != cores.size(); ++turn) {
      if (error != 0) return;
      back_off(turn);
    }
    starts[thread] = Clock::now();
    work(thread);
    ends[thread] = Clock::now();
  };

  std::vector<std::thread> threads;
  threads.reserve(cores.size());
  try {
    for (size_t thread = 0; thread < cores.size(); ++thread) threads.emplace_back(run, thread);
  } catch (const std::system_error& failure) {
    error = failure.code().value();
  }
  for (std::thread& thread : threads) thread.join();
  if (error != 0) {
    throw CannotMeasure("a pinned thread cannot be started: " +
                        std::generic_category().message(error));
  }
  return std::ranges::max(ends) - std::ranges::min(starts);
}

ThreadTime ThreadTime::now() {
  timespec busy{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy);
  return {Clock::now().time_since_epoch(),
          std::chrono::seconds(busy.tv_sec) + std::chrono::nanoseconds(busy.tv_nsec)};
}

double cycles_per_ns(int core) {
  constexpr int kTries = 9;
  constexpr uint64_t kAdditions = uint64_t{1} << 21;
  auto least = std::chrono::nanoseconds::max();
  run_pinned({&core, 1}, [&](size_t /*thread*/) {
    // Hide the step from the compiler, since some processors add a constant in zero cycles.
    uint64_t step = 1;
    uint64_t sum = 0;
    asm volatile("" : "+r"(step));
    for (int tries = 0; tries < kTries; ++tries) {
      const Clock::time_point start = Clock::now();
#pragma GCC unroll 16
      for (uint64_t i = 0; i < kAdditions; ++i) {
        sum += step;
        asm volatile("" : "+r"(sum));
      }
      least = std::min<std::chrono::nanoseconds>(least, Clock::now() - start);
    }
  });
  return static_cast<double>(kAdditions) / static_cast<double>(least.count());
}

void back_off(uint64_t turn) {
  constexpr uint64_t kSpins = 4096;
  if (turn >= kSpins) sched_yield();
  uzone::internal::cpu_relax();
}

}  // namespace zonesim

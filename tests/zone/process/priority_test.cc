// Priority inversion: a thread in the library loses its CPU to a hog, and a thread of still higher
// priority needs it to finish.
#include <pthread.h>
#include <uzone/percpu/cpu_fronts.h>
#include <uzone/percpu/mutex.h>

#include <atomic>
#include <mutex>

#include "tests/zone/process/support.h"

namespace uzone::test {
namespace {

constexpr int kLow = 1, kMiddle = 2, kHigh = 3;

bool set_priority(int priority) {
  const sched_param parameters = {.sched_priority = priority};
  return pthread_setschedparam(pthread_self(), SCHED_FIFO, &parameters) == 0;
}

void skip_without_priorities() {
  bool may_set_priority = false;
  std::thread([&] { may_set_priority = set_priority(kHigh); }).join();
  if (!may_set_priority || cpus().size() < 2) cr_skip_test("it needs SCHED_FIFO and two CPUs");
}

std::jthread start_at(int priority, int cpu, const std::function<void()>& body) {
  return std::jthread([=] {
    if (!set_priority(priority)) std::abort();
    move_to(cpu);
    body();
  });
}

std::atomic<bool> is_holding = false, is_hogging = false, has_resumed = false;

// The holder calls this inside its section. It cannot return on the holder's own priority.
void lose_cpu() {
  is_holding = true;
  await([] { return is_hogging.load(); });
  has_resumed = true;
}

void assert_holder_finishes_for_waiter(const std::function<void()>& hold,
                                       const std::function<void()>& wait) {
  skip_without_priorities();
  std::atomic<bool> is_served = false;
  bool resumed_first = false, served_while_hogging = false;
  {
    const std::jthread holder = start_at(kLow, cpus().back(), [&] {
      hold();
      // An exit takes the kernel's lock on the address space, whose waiters lend no priority.
      await([&] { return is_served.load(); });
    });
    const std::jthread waiter = start_at(kHigh, cpus().front(), [&] {
      await([] { return is_hogging.load(); });
      wait();
      resumed_first = has_resumed;
      is_served = true;
    });
    await([] { return is_holding.load(); });
    const std::jthread hog = start_at(kMiddle, cpus().back(), [&] {
      const auto gives_up = std::chrono::steady_clock::now() + std::chrono::seconds(5);
      is_hogging = true;
      while (!is_served && std::chrono::steady_clock::now() < gives_up) {
      }
      served_while_hogging = is_served;
    });
  }
  cr_assert(resumed_first, "the waiter did not need the holder");
  cr_assert(served_while_hogging, "the waiter was served only once the hog had given up");
}

// With never_free, the waiter's reclaim ends after the drain, and unmaps nothing.
constexpr ZoneOptions kLosesCpuInMiss = {.size = 64,
                                         .never_free = true,
                                         .init = [](void*, void*) { return lose_cpu(), true; },
                                         .may_leak = true};

// Long enough for the waiter to start lending while the holder is on its CPU.
void stay_busy() {
  is_holding = true;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  while (std::chrono::steady_clock::now() < end) {
  }
}

// A polling thread never sleeps, so nothing but the end of its section can free the waiter.
void assert_waiter_is_served_beside_a_poller(const std::function<void()>& hold,
                                             const std::function<void()>& wait) {
  skip_without_priorities();
  std::atomic<bool> is_served = false;
  bool served_while_polling = false;
  {
    const std::jthread waiter = start_at(kHigh, cpus().front(), [&] {
      await([] { return is_holding.load(); });
      wait();
      is_served = true;
    });
    const std::jthread poller = start_at(kLow, cpus().back(), [&] {
      hold();
      // Any pause of either thread ends the kernel's spin, and a busy machine has one each second.
      const auto gives_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
      while (!is_served && std::chrono::steady_clock::now() < gives_up) {
      }
      served_while_polling = is_served;
    });
  }
  cr_assert(served_while_polling);
}

void seize_all(internal::CpuFronts& fronts) {
  fronts.stop();
  for (internal::CpuFront& cpu : fronts.all()) fronts.seize(cpu);
  fronts.restart();
}

}  // namespace

TestSuite(priority, .init = fail_if_hung);

Test(priority, is_lent_to_the_holder_of_a_mutex) {
  internal::Mutex mutex;
  assert_holder_finishes_for_waiter(
      [&] {
        const std::lock_guard lock(mutex);
        lose_cpu();
      },
      [&] { const std::lock_guard lock(mutex); });
}

Test(priority, is_lent_to_the_holder_of_a_front) {
  internal::CpuFronts fronts;
  assert_holder_finishes_for_waiter(
      [&] {
        internal::CpuFronts::Lease lease;
        while (!lease) lease = fronts.check_out();
        lose_cpu();
      },
      [&] { seize_all(fronts); });
}

Test(priority, is_returned_with_a_mutex) {
  internal::Mutex mutex;
  assert_waiter_is_served_beside_a_poller(
      [&] {
        const std::lock_guard lock(mutex);
        stay_busy();
      },
      [&] { const std::lock_guard lock(mutex); });
}

Test(priority, is_returned_with_a_front) {
  internal::CpuFronts fronts;
  assert_waiter_is_served_beside_a_poller(
      [&] {
        internal::CpuFronts::Lease lease;
        while (!lease) lease = fronts.check_out();
        stay_busy();
      },
      [&] { seize_all(fronts); });
}

Test(priority, is_lent_to_a_miss_on_a_cpu) {
  Zone zone(kLosesCpuInMiss);
  assert_holder_finishes_for_waiter([&] { zone.alloc(); },
                                    [&] { zone.reclaim(Reclaim::drain_cpus); });
}

Test(priority, is_lent_to_the_miss_of_a_cache) {
  Zone zone(kLosesCpuInMiss);
  Cache cache(zone);
  assert_holder_finishes_for_waiter([&] { cache.alloc(); },
                                    [&] { zone.reclaim(Reclaim::drain_cpus); });
}

Test(priority, is_lent_by_an_allocation_that_needs_the_holders_items) {
  ZoneOptions options = kLosesCpuInMiss;
  options.limit = 16;
  Zone zone(options);
  Cache cache(zone);
  size_t served = 0;
  assert_holder_finishes_for_waiter([&] { cache.alloc(); }, [&] { served = available(zone, 15); });
  cr_assert_eq(served, 15);
}

}  // namespace uzone::test

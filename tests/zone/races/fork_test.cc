// A fork while liburcu's thread has a callback to run.
#include <criterion/criterion.h>
#include <pthread.h>
#include <uzone/zone/zone.h>

#include <chrono>
#include <latch>
#include <optional>
#include <thread>

#include "tests/zone/races/manual_flavor.h"
#include "tests/zone/races/preemption.h"
#include "tests/zone/runtime/child.h"

namespace uzone::test {
namespace {

// After barrier() the callbacks have nothing to free, but they still come, and take the zone's
// locks.
Test(fork, the_child_inherits_no_lock_from_a_late_callback) {
  const rcu_flavor_struct flavor = manual_flavor();
  std::optional<Zone> zone(ZoneOptions{.size = 64, .rcu_flavor = &flavor});
  cr_assert(zone->free_rcu(zone->alloc()));
  zone->barrier();

  std::latch holds_a_lock(1);
  Preemption at_second_lock(Preemption::Point::before_lock, [&] {
    holds_a_lock.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  Preemption at_first_lock(Preemption::Point::before_lock, [&] { at_second_lock.arm(); });
  std::thread rcu_thread([&] {
    at_first_lock.arm();
    run_next_callback();
  });
  holds_a_lock.wait();
  const Ending ending = in_child([&] { zone.reset(); });
  rcu_thread.join();
  cr_assert_eq(ending.status, 0, "%s", ending.errors.c_str());
}

// liburcu's own handler waits for its thread, and may run after the library's.
Test(fork, a_callback_that_comes_during_it_does_not_wait_and_is_not_lost) {
  pthread_atfork([] { run_next_callback(); }, nullptr, nullptr);
  const rcu_flavor_struct flavor = manual_flavor();
  Zone zone({.size = 64, .rcu_flavor = &flavor});
  cr_assert(zone.free_rcu(zone.alloc()));
  cr_assert_eq(in_child([] {}).status, 0);
  cr_assert_eq(zone.stats().deferred, 1);
  while (!callbacks.empty()) run_next_callback();
  cr_assert_eq(zone.stats().deferred, 0);
}

}  // namespace
}  // namespace uzone::test

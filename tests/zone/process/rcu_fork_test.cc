// free_rcu in a child of fork, and liburcu's rules for its callers.
#include <pthread.h>
#include <urcu/urcu-memb.h>
#include <urcu/urcu-qsbr.h>

#include <atomic>
#include <cstdlib>

#include "tests/zone/process/support.h"

// liburcu's headers declare these only for the first flavour that a file includes.
extern "C" {
extern const rcu_flavor_struct urcu_qsbr_flavor;
void urcu_qsbr_call_rcu_before_fork();
void urcu_qsbr_call_rcu_after_fork_parent();
void urcu_qsbr_call_rcu_after_fork_child();
}

namespace uzone::test {
namespace {

constexpr size_t kDeferred = 100;

struct ForkHandlers {
  void (*before)() = [] {};
  void (*in_parent)() = [] {};
  void (*in_child)() = [] {};
};

struct Flavor {
  const rcu_flavor_struct& calls;
  ForkHandlers handlers;

  // Outside a read section, a thread of these tests is offline.
  void join() const { calls.register_thread(), calls.thread_offline(); }
  void begin_reading() const { calls.thread_online(), calls.read_lock(); }
  void end_reading() const { calls.read_unlock(), calls.thread_offline(); }
};

const Flavor kMemb = {urcu_memb_flavor,
                      {urcu_memb_call_rcu_before_fork, urcu_memb_call_rcu_after_fork_parent,
                       urcu_memb_call_rcu_after_fork_child}};
const Flavor kQsbr = {urcu_qsbr_flavor,
                      {urcu_qsbr_call_rcu_before_fork, urcu_qsbr_call_rcu_after_fork_parent,
                       urcu_qsbr_call_rcu_after_fork_child}};

enum class Recipe { before_the_zone, after_the_zone, by_hand };
enum class Reader { idle, reading };

void install(const ForkHandlers& handlers) {
  cr_assert_eq(pthread_atfork(handlers.before, handlers.in_parent, handlers.in_child), 0);
}

std::atomic<size_t> freed = 0;

ZoneOptions counting_frees(const rcu_flavor_struct& flavor) {
  return {.size = 64, .dtor = [](void*, void*, void*) { ++freed; }, .rcu_flavor = &flavor};
}

void defer_items(Zone& zone) {
  for (void* item : take(zone, kDeferred)) CHILD_ASSERT(zone.free_rcu(item));
}

Parked park_reader(const Flavor& flavor, Reader reader) {
  return Parked([&flavor, reader](const Parked::Park& park) {
    flavor.join();
    if (reader == Reader::reading) flavor.begin_reading();
    park();
    if (reader == Reader::reading) flavor.end_reading();
    flavor.calls.unregister_thread();
  });
}

// Items come back through barrier(), and through liburcu's thread, but not while they may be read.
void assert_defers(Zone& zone, const Flavor& flavor) {
  freed = 0;
  defer_items(zone);
  zone.barrier();
  CHILD_ASSERT(freed == kDeferred);
  {
    const Parked reader = park_reader(flavor, Reader::reading);
    defer_items(zone);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    CHILD_ASSERT(freed == kDeferred);
  }
  await([] { return freed == 2 * kDeferred; });
}

void follow_recipe(const Flavor& flavor, Recipe recipe) {
  skip_under_asan_for_its_locks();
  flavor.join();
  if (recipe == Recipe::before_the_zone) install(flavor.handlers);
  static Zone zone(counting_frees(flavor.calls));
  if (recipe == Recipe::after_the_zone) install(flavor.handlers);
  const ForkHandlers by_hand = recipe == Recipe::by_hand ? flavor.handlers : ForkHandlers{};
  const auto fork_beside_reader = [&](Reader state, bool is_registered,
                                      const std::function<void()>& then) {
    assert_defers(zone, flavor);
    // liburcu's handler would wait for a grace period that is under way, and so for the reader. A
    // callback may queue one more.
    flavor.calls.barrier(), flavor.calls.barrier();
    const Parked reader = park_reader(flavor, state);
    if (!is_registered) flavor.calls.unregister_thread();
    by_hand.before();
    const Ending ending = in_child([&] {
      by_hand.in_child();
      if (!is_registered) flavor.join();
      then();
      std::exit(0);
    });
    by_hand.in_parent();
    if (!is_registered) flavor.join();
    std::fputs(ending.errors.c_str(), stderr);
    CHILD_ASSERT(ending.status == 0);
  };
  const auto defer = [&] { assert_defers(zone, flavor); };
  fork_beside_reader(Reader::reading, true, defer);
  fork_beside_reader(Reader::idle, false, defer);
  // Twice, as a daemon does.
  fork_beside_reader(Reader::idle, true, [&] {
    fork_beside_reader(Reader::idle, true, defer);
    defer();
  });
  assert_defers(zone, flavor);
  flavor.calls.unregister_thread();
}

void exit_with_inherited_items(const Flavor& flavor) {
  skip_under_asan_for_its_locks();
  flavor.join();
  // It runs after the zone's destructor.
  std::atexit([] { CHILD_ASSERT(freed == kDeferred); });
  static Zone zone(counting_frees(flavor.calls));
  {
    const Parked reader = park_reader(flavor, Reader::reading);
    defer_items(zone);
    // By now liburcu's thread has probably begun a grace period, and holds its lock.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    assert_child_passes([] { std::exit(0); });
    cr_assert_eq(freed.load(), 0);
  }
  zone.barrier();
  cr_assert_eq(freed.load(), kDeferred);
  flavor.calls.unregister_thread();
}

}  // namespace

TestSuite(rcu_forks, .init = fail_if_hung);

Test(rcu_forks, memb_before_the_zone) { follow_recipe(kMemb, Recipe::before_the_zone); }
Test(rcu_forks, memb_after_the_zone) { follow_recipe(kMemb, Recipe::after_the_zone); }
Test(rcu_forks, memb_by_hand) { follow_recipe(kMemb, Recipe::by_hand); }
Test(rcu_forks, memb_without_the_recipe) { exit_with_inherited_items(kMemb); }

Test(rcu_forks, qsbr_before_the_zone) { follow_recipe(kQsbr, Recipe::before_the_zone); }
Test(rcu_forks, qsbr_after_the_zone) { follow_recipe(kQsbr, Recipe::after_the_zone); }
Test(rcu_forks, qsbr_by_hand) { follow_recipe(kQsbr, Recipe::by_hand); }
Test(rcu_forks, qsbr_without_the_recipe) { exit_with_inherited_items(kQsbr); }

Test(qsbr, call_rcu_is_called_online_and_the_caller_stays_as_it_was, .init = fail_if_hung) {
  static std::atomic<size_t> online_calls = 0, offline_calls = 0;
  static rcu_flavor_struct watching = urcu_qsbr_flavor;
  watching.update_call_rcu = [](rcu_head* head, void (*function)(rcu_head*)) {
    ++(urcu_qsbr_read_ongoing() != 0 ? online_calls : offline_calls);
    urcu_qsbr_flavor.update_call_rcu(head, function);
  };
  kQsbr.join();
  Zone zone(counting_frees(watching));
  defer_items(zone);
  cr_assert_eq(urcu_qsbr_read_ongoing(), 0);
  await([] { return freed == kDeferred; });

  urcu_qsbr_thread_online();
  defer_items(zone);
  cr_assert_neq(urcu_qsbr_read_ongoing(), 0);
  urcu_qsbr_thread_offline();
  await([] { return freed == 2 * kDeferred; });

  cr_assert_geq(online_calls.load(), 2);
  cr_assert_eq(offline_calls.load(), 0);
  urcu_qsbr_unregister_thread();
}

}  // namespace uzone::test

// The race between a zone's destructor and a dtor on liburcu's thread.
#include <criterion/criterion.h>
#include <urcu/urcu-memb.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <array>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

#include "tests/zone/races/manual_flavor.h"
#include "tests/zone/races/preemption.h"

namespace uzone::test {
namespace {

using Point = Preemption::Point;

// Of three items, each one's dtor defers the next. The destructor frees the first. Before it looks
// for more, a callback takes the second off the pending list, so that nothing seems to be left.
Test(destruction, frees_what_a_running_callback_defers) {
  std::function<void(void*)> dtor;
  std::array<void*, 3> items{};
  std::vector<void*> destroyed;

  std::latch in_second_dtor(1);
  std::latch destructor_waits(1);
  bool second_is_done = false;
  std::thread rcu_thread;
  Preemption on_waiting(Point::before_blocking, [&] { destructor_waits.count_down(); });
  Preemption after_first(Point::after_last_unlock, [&] {
    rcu_thread = std::thread([&] {
      while (!second_is_done && !callbacks.empty()) run_next_callback();
    });
    in_second_dtor.wait();
    on_waiting.arm();
  });

  const rcu_flavor_struct flavor = manual_flavor();
  {
    Zone zone({.size = 64,
               .context = &dtor,
               .dtor = [](void* item, void*,
                          void* context) { (*static_cast<decltype(dtor)*>(context))(item); },
               .rcu_flavor = &flavor});
    dtor = [&](void* item) {
      destroyed.push_back(item);
      if (item == items[0]) {
        zone.free_rcu(items[1]);
        after_first.arm();
      } else if (item == items[1]) {
        in_second_dtor.count_down();
        destructor_waits.wait();
        zone.free_rcu(items[2]);
        second_is_done = true;
      }
    };
    cr_assert(zone.alloc_bulk(items));
    cr_assert(zone.free_rcu(items[0]));
  }
  cr_assert(after_first.happened() && on_waiting.happened());
  rcu_thread.join();
  cr_assert(std::ranges::equal(destroyed, items), "%zu of 3 dtors ran", destroyed.size());

  // The callbacks that outlive the zone must leave it alone.
  while (!callbacks.empty()) run_next_callback();
  cr_assert_eq(destroyed.size(), items.size());
}

}  // namespace
}  // namespace uzone::test

// The order of timers, against a sorted set.
#include <criterion/criterion.h>

#include <set>
#include <utility>

#include "sim/base/random.h"
#include "sim/base/timer_heap.h"

using namespace zonesim;

Test(timer_heap, gives_timers_by_time_and_then_by_id) {
  Random random(1);
  TimerHeap<> heap;
  std::set<std::pair<uint64_t, uint32_t>> sorted;
  for (uint32_t id = 0; id < 5000; ++id) {
    if (sorted.empty() || random.below(5) < 2) {
      const uint64_t time_ns = random.below(50);
      heap.push(time_ns, id);
      sorted.insert({time_ns, id});
      continue;
    }
    const auto [time_ns, first] = sorted.extract(sorted.begin()).value();
    cr_assert(heap.next_ns() == time_ns && heap.next_id() == first);
    if (random.below(2) == 0) {
      heap.pop();
    } else {
      heap.postpone_next(time_ns + 3);
      sorted.insert({time_ns + 3, first});
    }
  }
  cr_assert_eq(TimerHeap<>().next_ns(), kNever);
}

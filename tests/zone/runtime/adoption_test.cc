// Zones whose items are the user's, and the free count.
#include <array>
#include <chrono>
#include <stdexcept>

#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

struct Objects {
  Objects() {
    for (auto& object : storage) items.push_back(&object);
  }
  std::span<void* const> part(size_t from, size_t count) const { return {&items[from], count}; }

  std::array<std::array<char, 64>, 1000> storage;
  Items items;
};

Test(adoption, hands_out_just_what_was_adopted) {
  const Objects objects;
  Zone zone({.size = 64, .adopts = true});
  cr_assert_null(zone.alloc());
  cr_assert(zone.adopt(objects.part(0, 300)));
  cr_assert_eq(available(zone), 300);
  cr_assert(zone.adopt(objects.part(300, 700)));
  zone.reclaim(Reclaim::drain_cpus);
  cr_assert_eq(zone.free_count(), 1000);
  strand(zone, 200);
  on_first_cpu();
  Items items = take(zone);
  std::ranges::sort(items);
  cr_assert(items == objects.items);
  give(zone, items);
}

Test(adoption, keeps_to_the_limit_and_needs_the_option) {
  const Objects objects;
  Zone zone({.size = 64, .limit = 10, .adopts = true});
  cr_assert(zone.adopt(objects.part(0, 8)));
  cr_assert_not(zone.adopt(objects.part(8, 3)));
  cr_assert_eq(available(zone), 8);
  zone.set_limit(5);
  cr_assert_eq(available(zone), 5);
  zone.set_limit(0);
  cr_assert(zone.adopt(objects.part(8, 3)));
  cr_assert_eq(available(zone), 11);

  Zone ordinary({.size = 64});
  cr_assert_not(ordinary.adopt(objects.part(20, 1)));
  cr_assert_throw(Zone({.size = 64, .primary = ordinary, .adopts = true}), std::invalid_argument);
  cr_assert_throw(Zone({.primary = zone}), std::invalid_argument);
}

Test(adoption, wakes_a_sleeper, .timeout = 50) {
  const Objects objects;
  Zone zone({.size = 64, .adopts = true});
  cr_assert(zone.adopt(objects.part(0, 1)));
  void* const first = zone.alloc();
  const std::jthread giver([&] {
    while (zone.stats().sleeps == 0) std::this_thread::yield();
    zone.adopt(objects.part(1, 1));
  });
  cr_assert_eq(zone.alloc({.wait = kForever}), objects.items[1]);
  zone.free(first);
  zone.free(objects.items[1]);
}

Test(adoption, may_end_with_live_items, .timeout = 50) {
  const Objects objects;
  int finished = 0;
  {
    Zone zone({.size = 64,
               .context = &finished,
               .fini = [](void*, void* count) { ++*static_cast<int*>(count); },
               .adopts = true,
               .may_leak = true});
    cr_assert(zone.adopt(objects.items));
    take(zone, 10);
  }
  cr_assert_eq(finished, 990);
}

Test(free_count, follows_every_cache) {
  Zone zone({.size = 64, .limit = 1000, .prealloc = 1000});
  Cache cache(zone);
  strand(zone, 100);
  on_first_cpu();
  Items from_zone = take(zone, 7);
  Items from_cache = take(cache, 30);
  cr_assert_eq(zone.free_count(), 963);
  give(cache, from_zone);
  give(zone, from_cache);
  cr_assert_eq(zone.free_count(), 1000);
}

}  // namespace
}  // namespace uzone::test

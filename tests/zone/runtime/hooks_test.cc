// Hooks, statistics, and the C++ conveniences over a zone.
#include <uzone/zone/memory_resource.h>
#include <uzone/zone/typed_zone.h>

#include <cstring>
#include <stdexcept>

#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

constexpr uint64_t kMark = 0x1122334455667788;

struct Calls {
  static Calls& of(void* context) { return *static_cast<Calls*>(context); }

  ZoneOptions options() {
    return {.size = 64,
            .cache_capacity = 8,
            .context = this,
            .ctor =
                [](void* item, void* arg, void* self) {
                  cr_assert_eq(*static_cast<uint64_t*>(item), kMark);
                  if (of(self).ctors == of(self).most_ctors) return false;
                  ++of(self).ctors;
                  of(self).arg = arg;
                  return true;
                },
            .dtor =
                [](void*, void* arg, void* self) {
                  ++of(self).dtors;
                  of(self).arg = arg;
                },
            .init =
                [](void* item, void* self) {
                  if (of(self).inits == of(self).most_inits) return false;
                  ++of(self).inits;
                  *static_cast<uint64_t*>(item) = kMark;
                  return true;
                },
            .fini =
                [](void* item, void* self) {
                  cr_assert_eq(*static_cast<uint64_t*>(item), kMark);
                  ++of(self).finis;
                }};
  }

  size_t ctors = 0, dtors = 0, inits = 0, finis = 0;
  size_t most_ctors = SIZE_MAX, most_inits = SIZE_MAX;
  void* arg = nullptr;
};

TestSuite(hooks, .init = on_first_cpu);

Test(hooks, ctor_and_dtor_run_on_each_call_but_init_and_fini_once) {
  Calls calls;
  {
    Zone zone(calls.options());
    Cache cache(zone);
    for (int i = 0; i < 100; ++i) cr_assert_eq(available(zone, 3) + available(cache, 3), 6);
    cr_assert(calls.ctors == 600 && calls.dtors == 600);
    cr_assert(calls.inits <= 18 && calls.finis == 0);
    cache.flush();
    zone.reclaim(Reclaim::drain_cpus);
    cr_assert_eq(calls.finis, calls.inits);

    void* item = zone.alloc({.arg = &zone});
    cr_assert_eq(calls.arg, &zone);
    cache.free(item, &cache);
    cr_assert_eq(calls.arg, &cache);
  }
  cr_assert_eq(calls.finis, calls.inits);
}

Test(hooks, a_failed_ctor_undoes_the_bulk) {
  for (size_t good = 0; good < 20; ++good) {
    Calls calls{.most_ctors = good};
    ZoneOptions options = calls.options();
    options.limit = 20;
    Zone zone(options);
    Items items(20);
    cr_assert_not(good % 2 == 0 ? zone.alloc_bulk(items) : Cache(zone).alloc_bulk(items));
    cr_assert(calls.ctors == good && calls.dtors == good);
    cr_assert_null(zone.alloc());
    cr_assert(zone.stats().used == 0 && zone.stats().failures == 21);
    calls.most_ctors = SIZE_MAX;
    cr_assert_eq(available(zone), 20);
  }
}

Test(hooks, a_failed_init_loses_nothing) {
  for (size_t good = 0; good < 20; ++good) {
    Calls calls{.most_inits = good};
    {
      ZoneOptions options = calls.options();
      options.limit = 20;
      options.on_limit = [](void*) { cr_assert_fail("the limit was not the cause"); };
      Zone zone(options);
      Items items(20);
      cr_assert_not(zone.alloc_bulk(items));
      cr_assert(calls.ctors == 0 && zone.stats().used == 0);
      cr_assert(calls.inits == good && calls.finis == good, "a refused bulk keeps no items");
      calls.most_inits += good;
      cr_assert_eq(available(zone), good);
      calls.most_inits = SIZE_MAX;
      cr_assert_eq(available(zone, 20), 20);
    }
    cr_assert_eq(calls.finis, calls.inits);
  }
}

Test(hooks, alloc_bulk_with_resets_all_or_none) {
  Zone zone({.size = 64, .limit = 50});
  Cache cache(zone);
  Items items(33), more(33), seen;
  const auto note = [&](void* item) { seen.push_back(item); };
  cr_assert(zone.alloc_bulk_with(items, note));
  cr_assert_not(zone.alloc_bulk_with(more, note) || cache.alloc_bulk_with(more, note));
  cr_assert(seen == items);
  give(zone, seen);
  cr_assert(cache.alloc_bulk_with(items, note));
  cr_assert(seen == items);
  give(cache, items);
}

Test(stats, follow_the_calls) {
  on_first_cpu();
  const Zone first({.name = "first", .size = 8});
  Zone zone({.name = "second", .size = 100, .limit = 40, .cache_capacity = 8});
  Items items = take(zone);
  cr_assert_null(zone.alloc({.wait = std::chrono::microseconds(1)}));
  give(zone, items, 30);
  for (int i = 0; i < 100; ++i) zone.free(zone.alloc());  // until the caches run again
  {
    const Zone gone({.size = 8});
  }
  const std::vector<ZoneStats> all = all_zone_stats();
  cr_assert(all.size() == 2 && all[0].name == "first" && all[1].name == "second");
  const ZoneStats& stats = all[1];
  cr_assert(stats.size == 100 && stats.limit == 40 && stats.used == 10 && stats.free == 30);
  cr_assert(stats.failures == 2 && stats.sleeps == 1 && stats.peak == 40);
  cr_assert(stats.stranded >= 1 && stats.stranded <= 8);
  cr_assert(kChecked ? stats.requests == 140 : !stats.requests);
  give(zone, items);
}

Test(stats, as_text) {
  const ZoneStats zones[] = {{"mbuf", 256, 1000, 1, 2, 3, 4, 5, 6, 7}, {.name = "b"}};
  const std::string table = format_stats(zones);
  cr_assert_str_eq(table.c_str(),
                   "ITEM  SIZE  LIMIT  USED  FREE  REQ  FAIL  SLEEP  PEAK  STRANDED\n"
                   "mbuf   256   1000     1     2    3     4      5     6         7\n"
                   "b        0      0     0     0    -     0      0     0         0\n");
  const ZoneStats odd{.name = "a\n\x1b[2J"};
  const std::string text = format_stats({&odd, 1});
  cr_assert(std::ranges::count(text, '\n') == 2 && std::ranges::count(text, '\x1b') == 0);
}

struct alignas(256) Counted {
  Counted(int& live, bool fail) : live(live) {
    if (fail) throw std::runtime_error("no");
    ++live;
  }
  ~Counted() { --live; }
  int& live;
};

Test(typed, makes_and_destroys) {
  TypedZone<Counted> zone({.limit = 2});
  int live = 0;
  cr_assert_throw(zone.make(live, true), std::runtime_error);
  auto first = zone.make(live, false);
  auto second = zone.make(live, false);
  cr_assert(first && second && !zone.make(live, false) && live == 2);
  cr_assert_eq((address_of(first.get()) | address_of(second.get())) % 256, 0);
  first.reset();
  zone.destroy(second.release());
  cr_assert(live == 0 && zone.zone().stats().used == 0);
  cr_assert_throw(TypedZone<Counted>({.align_offset = 8}), std::invalid_argument);
}

Test(pmr, blocks_are_aligned_and_apart) {
  MemoryResource resource("r", std::pmr::null_memory_resource());
  for (size_t align = 1; align <= 16384; align *= 2) {
    for (size_t bytes = 0; bytes <= 16384; bytes += 1 + bytes / 16) {
      void* a = resource.allocate(bytes, align);
      void* b = resource.allocate(bytes, align);
      const auto [low, high] = std::minmax({address_of(a), address_of(b)});
      cr_assert((low | high) % align == 0 && high - low >= std::max<size_t>(bytes, 1));
      std::memset(a, 1, bytes);
      resource.deallocate(a, bytes, align);
      resource.deallocate(b, bytes, align);
    }
  }
  cr_assert_throw(static_cast<void>(resource.allocate(16385)), std::bad_alloc);
  cr_assert_gt(all_zone_stats().size(), 30);
  for (const ZoneStats& zone : all_zone_stats()) {
    cr_assert(zone.used == 0 && zone.name == "r-" + std::to_string(zone.size));
  }
}

Test(pmr, a_vector_grows_into_the_upstream) {
  MemoryResource resource;
  std::pmr::vector<int> numbers(&resource);
  for (int i = 0; i < 10000; ++i) numbers.push_back(i);
  for (int i = 0; i < 10000; ++i) cr_assert_eq(numbers[i], i);
  cr_assert(resource == resource && resource != MemoryResource());
}

}  // namespace

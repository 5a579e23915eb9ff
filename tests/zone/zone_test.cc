// Zone and Cache through their public calls, on one thread.
#include <criterion/criterion.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "tests/percpu/storm.h"
#include "tests/slab/memory.h"
#include "tests/zone/calls.h"

namespace {

using namespace uzone;
using namespace uzone::test;
using Kind = Call::Kind;

// What the library adds to each item.
#ifdef UZONE_CHECKED
constexpr size_t kGuard = 16;
#else
constexpr size_t kGuard = 0;
#endif

ZoneOptions on(PageLedger& ledger, ZoneOptions options) {
  options.context = &ledger;
  options.map_pages = PageLedger::map;
  options.unmap_pages = PageLedger::unmap;
  return options;
}

bool is_zero(const void* item, size_t size) {
  const auto* bytes = static_cast<const char*>(item);
  return std::all_of(bytes, bytes + size, [](char byte) { return byte == 0; });
}

// Calls check(zone) and check(cache), each on a zone of its own.
template <class Check>
void through_both(const ZoneOptions& options, Check check) {
  Zone zone(options);
  check(zone, zone);
  Zone other(options);
  Cache cache(other);
  check(cache, other);
}

template <class Caller, class Check>
void play(Caller& caller, const Call& call, LiveItems& live, Check check) {
  if (call.kind == Kind::alloc_bulk) {
    std::vector<void*> items(call.count);
    require(caller.alloc_bulk(items), "a bulk allocation failed");
    live.add(items);
  } else if (call.kind == Kind::free_bulk) {
    caller.free_bulk(live.remove(call.count));
  } else if (call.kind == Kind::alloc) {
    for (size_t i = 0; i < call.count; ++i, check()) live.add(std::array{caller.alloc()});
  } else if (call.kind == Kind::free) {
    for (size_t i = 0; i < call.count && live.size() != 0; ++i, check()) {
      caller.free(live.remove(1)[0]);
    }
  }
  check();
}

// Caller 0 is the zone itself, and the others are Caches.
void play_under(const char* policy, size_t knob, std::span<const Call> calls) {
  constexpr size_t kShapes[][3] = {{1, 1, 0}, {72, 64, 0}, {100, 64, 4}, {2176, 4096, 128}};
  constexpr size_t kCapacities[] = {1, 2, 16, 0};
  const size_t* shape = kShapes[knob % 4];
  PageLedger ledger;
  {
    Zone zone(on(ledger, {.size = shape[0],
                          .align = shape[1],
                          .align_offset = shape[2],
                          .cache_capacity = kCapacities[knob / 4],
                          .policy = policy}));
    Cache caches[] = {Cache(zone), Cache(zone)};
    LiveItems live(shape[0], shape[1], shape[2]);
    const auto check = [&] {
      const ZoneStats stats = zone.stats();
      require_equal(stats.used, live.size(), "used");
      require_equal(live.size() + stats.free + stats.deferred + stats.slab_free,
                    ledger.carved(shape[0] + kGuard, shape[1], shape[2]), "conservation");
    };
    for (const Call& call : calls) {
      if (call.kind == Kind::flush) caches[call.caller % 2].flush();
      if (call.caller == 0) {
        play(zone, call, live, check);
      } else {
        play(caches[call.caller - 1], call, live, check);
      }
    }
    zone.free_bulk(live.remove(SIZE_MAX));
  }
  require(ledger.slabs.empty(), "a slab outlived its zone");
}

void play_all(size_t knob, std::span<const Call> calls) { play_under("", knob, calls); }

std::string refusal(const ZoneOptions& options) {
  try {
    const Zone zone(options);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

Test(zone, the_expected_path_is_in_use) { cr_assert_eq(uses_rseq(), rseq_expected()); }

Test(zone, call_sequences_conserve_items) { cr_assert(holds("Zone and Cache", 200, play_all)); }

Test(zone, items_from_1_byte_to_1_mib_can_be_written_whole) {
  for (const size_t size : {1, 7, 4097, 1 << 20}) {
    through_both({.size = size, .align = 64, .align_offset = 4}, [&](auto& caller, Zone&) {
      std::vector<void*> items(9);
      cr_assert(caller.alloc_bulk(items));
      LiveItems(size, 64, 4).add(items);
      for (void* item : items) std::memset(item, 1, size);
      caller.free_bulk(items);
    });
  }
}

Test(zone, hits_make_no_trips) {
  pin_here();
  through_both({.size = 64}, [](auto& caller, Zone& zone) {
    void* first = caller.alloc();
    caller.free(first);
    std::array<void*, 32> items{};
    for (int i = 0; i < 1000; ++i) {
      cr_assert_eq(caller.alloc(), first);
      caller.free(first);
      cr_assert(caller.alloc_bulk(items));
      caller.free_bulk(items);
    }
    cr_assert_eq(zone.stats().trips, 1);
  });
}

Test(zone, empty_calls_and_null_do_nothing) {
  through_both({.size = 64}, [](auto& caller, Zone& zone) {
    cr_assert(caller.alloc_bulk({}) && caller.alloc_bulk({}, {.zero = true}));
    caller.free_bulk({});
    caller.free(nullptr);
    const ZoneStats stats = zone.stats();
    cr_assert(stats.trips == 0 && stats.slab_bytes == 0 && stats.failures == 0);
  });
}

Test(zone, bulk_calls_have_any_length) {
  through_both({.size = 8, .cache_capacity = 32}, [](auto& caller, Zone& zone) {
    LiveItems live(8, 16, 0);
    for (size_t count = 0; count < 100'000; count += count < 140 ? 1 : 3 * count) {
      std::vector<void*> items(count + 1);
      cr_assert(caller.alloc_bulk(std::span(items).first(count)));
      cr_assert_null(items.back());
      live.add(std::span(items).first(count));
      cr_assert_eq(zone.stats().used, live.size());
      caller.free_bulk(live.remove(live.size() * 3 / 4));
    }
    caller.free_bulk(live.remove(SIZE_MAX));
  });
}

Test(zone, alloc_bulk_with_resets_each_item_once) {
  through_both({.size = 8}, [](auto& caller, Zone&) {
    for (size_t count = 0; count < 10; ++count) {
      std::vector<void*> items(count);
      std::vector<void*> seen;
      cr_assert(caller.alloc_bulk_with(items, [&](void* item) { seen.push_back(item); }));
      cr_assert(seen == items);
      caller.free_bulk(items);
    }
  });
}

// The items are packed, so zeroing too much would reach a neighbour.
Test(zone, zeroes_on_request_and_only_then) {
  pin_here();
  constexpr size_t kSize = 77;
  for (const bool always : {false, true}) {
    through_both({.size = kSize, .align = 1, .zero = always}, [&](auto& caller, Zone&) {
      std::vector<void*> items(40);
      cr_assert(caller.alloc_bulk(items));
      for (void* item : items) std::memset(item, 'x', kSize);
      const std::span some = std::span(items).subspan(10, 20);
      for (int way = 0; way < 4; ++way) {
        const bool asked = way >= 2;
        if (way % 2 == 0) {
          caller.free_bulk(some);
          cr_assert(asked ? caller.alloc_bulk(some, {.zero = true}) : caller.alloc_bulk(some));
        } else {
          for (void* item : some) caller.free(item);
          for (void*& item : some) item = asked ? caller.alloc({.zero = true}) : caller.alloc();
        }
        for (void* item : some) {
          cr_assert_eq(is_zero(item, kSize), always || asked, "way %d", way);
          std::memset(item, 'x', kSize);
        }
      }
      for (void* item : items) cr_assert_null(std::memchr(item, 0, kSize));
      caller.free_bulk(items);
    });
  }
}

Test(zone, impossible_options_are_refused_with_the_reason) {
  const std::pair<ZoneOptions, const char*> cases[] = {
      {{.name = "mbuf"}, "zone \"mbuf\": size 0 is not between"},
      {{.size = SIZE_MAX}, "size 18446744073709551615 is not between"},
      {{.size = 8, .align = 0}, "align 0 is not a power of two"},
      {{.size = 8, .align = 48}, "align 48 is not a power of two"},
      {{.size = 8, .align = size_t{1} << 63}, "up to 1 GiB"},
      {{.size = 8, .cache_capacity = SIZE_MAX}, "cache_capacity"},
      {{.size = 8, .limit = 4, .reserve = 5}, "reserve 5 is over the limit"},
      {{.size = 8, .limit = 4, .prealloc = 5}, "prealloc 5 is over the limit"},
      {{.size = 8, .prealloc = SIZE_MAX}, "does not fit in memory"},
      {{.size = 8, .unmap_pages = PageLedger::unmap}, "need map_pages"},
      {{.size = 8, .map_pages = PageLedger::map, .page_size = 3}, "page_size 3"},
  };
  for (const auto& [options, reason] : cases) {
    const std::string said = refusal(options);
    cr_expect(said.find(reason) != std::string::npos, "'%s' lacks '%s'", said.c_str(), reason);
  }
}

Test(zone, a_bulk_that_memory_cannot_cover_takes_nothing) {
  PageLedger ledger;
  through_both(on(ledger, {.size = 1024 - kGuard}), [&](auto& caller, Zone& zone) {
    ledger.budget = 64 * 1024;
    std::vector<void*> items(65);
    cr_assert_not(caller.alloc_bulk(items));
    cr_assert_not(caller.alloc_bulk_with(items, [](void*) { cr_assert_fail(); }));
    cr_assert_eq(zone.stats().used, 0);
    cr_assert(caller.alloc_bulk(std::span(items).first(64)));
    cr_assert_null(caller.alloc());
    cr_assert_eq(zone.stats().failures, 65 + 65 + 1);
    caller.free(items[0]);
    cr_assert_eq(caller.alloc(), items[0]);

    ledger.budget = 1 << 30;
    items.back() = caller.alloc();
    LiveItems(1024 - kGuard, 16, 0).add(items);
    caller.free_bulk(items);
    // Caching resumes.
    const uint64_t trips = zone.stats().trips;
    for (int i = 0; i < 1000; ++i) caller.free(caller.alloc());
    cr_assert_lt(zone.stats().trips - trips, 100);
  });
}

// With no room at all, not even a bucket can be had. With some, frees find none.
Test(zone, survives_the_kernel_refusing_pages) {
  for (const size_t room : {0, 8 << 20}) {
    through_both({.size = 32}, [&](auto& caller, Zone& zone) {
      std::vector<void*> items(1 << 19);
      size_t got = 0;
      bool served_again = false;
      {
        const AddressSpaceLimit limit(room);
        while (got < items.size() && (items[got] = caller.alloc()) != nullptr) ++got;
        caller.free_bulk(std::span(items).first(got));
        served_again = caller.alloc_bulk(std::span(items).first(got / 2));
      }
      cr_assert(got < items.size() && got * 32 >= room / 2, "got %zu", got);
      cr_assert(served_again);
      cr_assert_eq(zone.stats().used, got / 2);
      cr_assert(caller.alloc_bulk(std::span(items).subspan(got / 2)));
      caller.free_bulk(items);
      std::ranges::sort(items);
      cr_assert(std::ranges::adjacent_find(items) == items.end());
      cr_assert_eq(zone.stats().used, 0);
    });
  }
}

Test(zone, conserves_items_under_other_policies) {
  for (const char* policy :
       {"uma:size=5", "magazine:size=3,slot=cpu", "freebsd-14", "dpdk-22.11", "dpdk-26.07:slot=cpu",
        "levels:refill=100%,flush=0,slot=cpu", "none"}) {
    cr_expect(holds(policy, 15, [&](size_t knob, std::span<const Call> calls) {
      play_under(policy, knob, calls);
    }));
  }
}

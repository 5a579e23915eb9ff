// A program written against 1.0.0's C++ headers: every class, member, option and constant.
#include <sched.h>
#include <urcu/urcu-memb.h>
#include <uzone/zone/memory_resource.h>
#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>
#include <uzone/zone/typed_zone.h>
#include <uzone/zone/zone.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <source_location>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;

#ifdef UZONE_CHECKED
constexpr bool kChecked = true;
static_assert(std::is_same_v<uzone::Zone, uzone::checked::Zone>);
#else
constexpr bool kChecked = false;
static_assert(std::is_same_v<uzone::Zone, uzone::fast::Zone>);
#endif

static_assert(uzone::kForever == std::chrono::nanoseconds::max());
static_assert(noexcept(std::declval<uzone::Zone&>().alloc()));
static_assert(noexcept(std::declval<uzone::Cache&>().alloc()));
static_assert(std::is_same_v<decltype(uzone::uses_rseq()), bool>);

void check(bool holds, std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this check failed\n", at.file_name(), at.line());
  std::abort();
}

template <class Error, class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

int& first_int(void* item) { return *static_cast<int*>(item); }

void check_defaults() {
  const uzone::ZoneOptions o;
  check(o.name == "zone" && o.size == 0 && o.align == alignof(std::max_align_t));
  check(o.align_offset == 0 && o.limit == 0 && o.cache_capacity == 0 && o.reserve == 0);
  check(o.prealloc == 0 && !o.zero && o.recover && !o.never_free && !o.spread);
  check(o.page_size == 0 && o.rcu_flavor == nullptr && o.rcu_backlog == 0);
  const uzone::AllocOptions a;
  check(!a.zero && !a.use_reserve && a.wait == 0ns && a.arg == nullptr);
  check(throws<std::invalid_argument>([&] { const uzone::Zone zone(o); }));

  // Designated initialisers must follow the order of the fields, so this pins it.
  uzone::Zone zone({.name = "all",
                    .size = 64,
                    .align = 64,
                    .align_offset = 0,
                    .limit = 1,
                    .cache_capacity = 0,
                    .reserve = 0,
                    .prealloc = 0,
                    .zero = false,
                    .recover = false,
                    .never_free = false,
                    .spread = false,
                    .context = nullptr,
                    .ctor = nullptr,
                    .dtor = nullptr,
                    .init = nullptr,
                    .fini = nullptr,
                    .on_limit = nullptr,
                    .primary = uzone::ZoneRef(),
                    .import = nullptr,
                    .release = nullptr,
                    .map_pages = nullptr,
                    .unmap_pages = nullptr,
                    .page_size = 0,
                    .rcu_flavor = nullptr,
                    .rcu_backlog = 0});
  void* item = zone.alloc({.zero = false, .use_reserve = false, .wait = 0ns, .arg = nullptr});
  check(item != nullptr && zone.alloc() == nullptr && zone.stats().recoveries == 0);
  zone.free(item);
}

// The calls that Zone and Cache share, on a new zone of eight items.
template <class Front>
void check_calls(Front& front, const uzone::Zone& zone) {
  std::array<void*, 8> items{};
  const std::span<void*> all(items);
  check(front.alloc_bulk(all.first(2)));
  check(front.alloc_bulk(all.subspan(2, 2), {.wait = uzone::kForever}));
  check(front.alloc_bulk_with(all.subspan(4, 2), [](void* item) { first_int(item) = 5; }));
  check(first_int(items[4]) == 5 && first_int(items[5]) == 5);
  items[6] = front.alloc();
  items[7] = front.alloc(uzone::AllocOptions{});
  for (int i = 0; i < 8; ++i) first_int(items[i]) = i;
  for (int i = 0; i < 8; ++i) check(first_int(items[i]) == i);
  check(front.alloc() == nullptr && front.alloc({.wait = 1ms}) == nullptr);

  const uzone::ZoneStats full = zone.stats();
  check(full.name == "calls" && full.size == 64 && full.limit == 8);
  check(full.used == 8 && full.free == 0 && full.peak == 8 && full.stranded == 0);
  check(full.requests == (kChecked ? std::optional<uint64_t>(8) : std::nullopt));
  check(full.failures == 2 && full.sleeps == 1 && full.deferred == 0);
  check(full.trips > 0 && full.recoveries > 0);
  check(full.slab_bytes >= (full.used + full.slab_free) * full.size);

  front.free(items[7]);
  items[7] = front.alloc({.zero = true});
  check(first_int(items[7]) == 0);
  front.free(items[7], nullptr);
  front.free(nullptr);
  front.free_bulk(all.first(7));
  check(zone.stats().used == 0);
}

void check_zone() {
  uzone::Zone zone({.name = "calls", .size = 64, .limit = 8});
  check(zone.try_alloc() == nullptr);
  check_calls(zone, zone);
  check(!zone.prealloc(100));
  zone.set_limit(0);
  check(zone.prealloc(100));
  zone.reclaim(uzone::Reclaim::trim);
  zone.reclaim(uzone::Reclaim::drain);
  check(zone.stats().free == zone.stats().stranded);
  uzone::reclaim_all(uzone::Reclaim::drain_cpus);
  check(zone.stats().free == 0);
}

void check_hits() {
  uzone::Zone zone({.size = 64});
  zone.free(zone.alloc());
  void* item = zone.try_alloc();
  check(item != nullptr && zone.try_free(item) && zone.stats().used == 0);
  const bool uses_rseq = uzone::uses_rseq();
  check(uses_rseq == uzone::uses_rseq());
#ifdef UZONE_CHECKED
  zone.inject_failures(1, 1);
  item = zone.alloc();
  check(item != nullptr && zone.alloc() == nullptr);
  zone.free(item);
  zone.inject_failures(0);
  item = zone.alloc();
  check(item != nullptr);
  zone.free(item);
#endif
}

void check_cache() {
  uzone::Zone zone({.name = "calls", .size = 64, .limit = 8});
  uzone::Cache cache(zone);
  check_calls(cache, zone);
  cache.flush();
  check(zone.stats().stranded == 0);
}

struct Tally {
  int constructed = 0;
  int initialised = 0;
  int at_limit = 0;
  size_t imported = 0;
  size_t mapped = 0;
};

Tally& tally_of(void* context) { return *static_cast<Tally*>(context); }

void check_hooks() {
  Tally tally;
  int given = 7;
  int seen = 0;
  {
    uzone::Zone zone({
        .size = 64,
        .limit = 2,
        .reserve = 1,
        .context = &tally,
        .ctor =
            [](void* item, void* arg, void* context) {
              if (arg == nullptr) return false;
              first_int(item) = first_int(arg);
              return ++tally_of(context).constructed > 0;
            },
        .dtor =
            [](void* item, void* arg, void* context) {
              first_int(arg) = first_int(item);
              --tally_of(context).constructed;
            },
        .init = [](void*, void* context) { return ++tally_of(context).initialised > 0; },
        .fini = [](void*, void* context) { --tally_of(context).initialised; },
        .on_limit = [](void* context) { ++tally_of(context).at_limit; },
    });
    check(zone.alloc() == nullptr);
    void* item = zone.alloc({.arg = &given});
    check(first_int(item) == 7 && zone.alloc({.arg = &given}) == nullptr && tally.at_limit == 1);
    void* reserved = zone.alloc({.use_reserve = true, .arg = &given});
    check(reserved != nullptr && tally.constructed == 2 && tally.initialised >= 2);
    zone.free(item, &seen);
    zone.free(reserved, &seen);
  }
  check(seen == 7 && tally.constructed == 0 && tally.initialised == 0);
}

void check_sources() {
  Tally tally;
  {
    uzone::Zone imports({
        .size = 64,
        .context = &tally,
        .import =
            [](void** items, size_t count, void* context) {
              for (void*& item : std::span(items, count)) item = std::malloc(64);
              tally_of(context).imported += count;
              return count;
            },
        .release =
            [](void* const* items, size_t count, void* context) {
              for (void* item : std::span(items, count)) std::free(item);
              tally_of(context).imported -= count;
            },
    });
    uzone::Zone primary({
        .size = 128,
        .context = &tally,
        .map_pages =
            [](size_t bytes, size_t align, void* context) {
              tally_of(context).mapped += bytes;
              return std::aligned_alloc(align, bytes);
            },
        .unmap_pages =
            [](void* pages, size_t bytes, void* context) {
              tally_of(context).mapped -= bytes;
              std::free(pages);
            },
        .page_size = 1 << 20,
    });
    uzone::Zone secondary({.primary = primary});
    imports.free(imports.alloc());
    secondary.free(secondary.alloc());
    check(tally.imported > 0 && tally.mapped > 0 && tally.mapped % (1 << 20) == 0);
    check(secondary.stats().size == 128);
  }
  check(tally.imported == 0 && tally.mapped == 0);
}

void check_shape() {
  uzone::Zone zone({.size = 2048,
                    .align = 64,
                    .align_offset = 16,
                    .cache_capacity = 8,
                    .prealloc = 100,
                    .zero = true,
                    .never_free = true,
                    .spread = true});
  const size_t mapped = zone.stats().slab_bytes;
  check(mapped >= size_t{100} * 2048);
  std::array<void*, 64> items{};
  for (int round = 0; round < 2; ++round) {
    check(zone.alloc_bulk(items));
    bool spread = false;
    for (void* item : items) {
      const auto address = reinterpret_cast<uintptr_t>(item);
      check((address + 16) % 64 == 0 && first_int(item) == 0);
      spread |= address % 2048 != reinterpret_cast<uintptr_t>(items[0]) % 2048;
      std::memset(item, 1, 2048);
      zone.free(item);
    }
    check(spread && zone.stats().stranded <= 8);
  }
  zone.reclaim(uzone::Reclaim::drain_cpus);
  check(zone.stats().slab_bytes >= mapped);
}

void check_deferred_free() {
  urcu_memb_register_thread();
  {
    uzone::Zone zone({.size = 64, .rcu_flavor = &urcu_memb_flavor, .rcu_backlog = 4096});
    void* item = zone.alloc();
    urcu_memb_read_lock();
    check(zone.free_rcu(item) && zone.stats().deferred == 1);
    urcu_memb_read_unlock();
    zone.barrier();
    check(zone.stats().deferred == 0 && zone.stats().used == 0);
  }
  urcu_memb_unregister_thread();
}

void check_statistics() {
  const uzone::Zone first({.name = "first", .size = 32});
  const uzone::Zone second({.name = "second", .size = 64});
  const std::vector<uzone::ZoneStats> all = uzone::all_zone_stats();
  check(all.size() == 2 && all[0].name == "first" && all[1].name == "second");

  const uzone::ZoneStats made{.name = "made",
                              .size = 101,
                              .limit = 102,
                              .used = 103,
                              .free = 104,
                              .requests = 105,
                              .failures = 106,
                              .sleeps = 107,
                              .peak = 108,
                              .stranded = 109,
                              .deferred = 0,
                              .trips = 0,
                              .recoveries = 0,
                              .slab_bytes = 0,
                              .slab_free = 0};
  const std::string table = uzone::format_stats(std::span(&made, 1));
  size_t at = table.find("made");
  for (int value = 101; value <= 109; ++value) at = table.find(std::to_string(value), at);
  check(at != std::string::npos);
}

struct alignas(128) Session {
  explicit Session(int* live) : live(live) {
    if (live == nullptr) throw std::runtime_error("no counter");
    ++*live;
  }
  ~Session() { --*live; }
  int* live;
};

void check_typed_zone() {
  using Sessions = uzone::TypedZone<Session>;
  Sessions sessions({.limit = 1});
  int live = 0;
  check(throws<std::runtime_error>([&] { sessions.make(nullptr); }));
  Sessions::Ptr session;
  session = sessions.make(&live);
  check(live == 1 && reinterpret_cast<uintptr_t>(session.get()) % 128 == 0);
  check(sessions.make(&live) == nullptr);
  sessions.destroy(session.release());
  sessions.destroy(nullptr);
  const Sessions::Deleter deleter(sessions);
  deleter(sessions.make(&live).release());
  check(live == 0 && sessions.zone().stats().used == 0);

  uzone::TypedZone<const int> numbers;
  check(*numbers.make(3) == 3);
  check(throws<std::invalid_argument>([] { const Sessions askew({.align_offset = 8}); }));
}

void check_memory_resource() {
  uzone::MemoryResource plain;
  uzone::MemoryResource named("small", std::pmr::null_memory_resource());
  const std::pmr::vector<char> large(100000, 'x', &plain);
  void* block = named.allocate(64, 64);
  check(reinterpret_cast<uintptr_t>(block) % 64 == 0);
  const std::vector<uzone::ZoneStats> all = uzone::all_zone_stats();
  check(all.size() == 1 && all[0].name == "small-64" && all[0].used == 1);
  named.deallocate(block, 64, 64);
  check(throws<std::bad_alloc>([&] { const std::pmr::vector<char> refused(100000, &named); }));
  check(named.is_equal(named) && !named.is_equal(plain));
}

}  // namespace

int main() {
  // On one CPU, what a call leaves in the cache is there for the next.
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  check(sched_setaffinity(0, sizeof cpus, &cpus) == 0);

  check_defaults();
  check_zone();
  check_hits();
  check_cache();
  check_hooks();
  check_sources();
  check_shape();
  check_deferred_free();
  check_statistics();
  check_typed_zone();
  check_memory_resource();
}

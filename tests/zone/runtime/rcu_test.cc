#include <criterion/criterion.h>
#include <uzone/zone/zone.h>

#include <latch>
#include <optional>
#include <thread>
#include <vector>

#include "tests/zone/runtime/watched_flavor.h"

// Their headers cannot share a file with memb's.
extern "C" const rcu_flavor_struct urcu_bp_flavor, urcu_qsbr_flavor;

namespace uzone::test {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBucket = 128;
constexpr size_t kCapacity = kBucket + 1;  // with the slot

ZoneOptions options(size_t backlog = 0) {
  return {.size = 64,
          .cache_capacity = kCapacity,
          .rcu_flavor = &watched_flavor(),
          .rcu_backlog = backlog};
}

ZoneOptions counting_dtors(std::atomic<size_t>& count) {
  ZoneOptions result = options();
  result.context = &count;
  result.dtor = [](void*, void*, void* context) { ++*static_cast<std::atomic<size_t>*>(context); };
  return result;
}

void defer(Zone& zone, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    void* item = zone.alloc();
    cr_assert(item != nullptr && zone.free_rcu(item));
  }
}

void stay_on_this_cpu() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

// Another thread, which is in a read section for as long as this lives.
class Reader {
 public:
  explicit Reader(const rcu_flavor_struct& flavor = watched_flavor())
      : thread_([this, &flavor] {
          const RcuThread registered(flavor);
          flavor.read_lock();
          entered_.count_down();
          leave_.wait();
          flavor.read_unlock();
        }) {
    entered_.wait();
  }
  ~Reader() { leave_.count_down(); }

 private:
  std::latch entered_{1};
  std::latch leave_{1};
  std::jthread thread_;
};

// Counts the read sections in which a published item changed. Each outlasts its item.
template <class Retire>
size_t sections_that_saw_reuse(Retire retire) {
  using Item = std::atomic<uint64_t>;
  const RcuThread registered;
  ZoneOptions readable = options(SIZE_MAX / 2);
  readable.never_free = readable.may_leak = true;
  Zone zone(readable);
  std::atomic<uint64_t> version = 0;
  const auto make = [&] { return new (zone.alloc()) Item(++version); };
  std::atomic<Item*> published = make();
  std::atomic<bool> done = false;
  size_t reused = 0;
  std::thread reader([&] {
    const RcuThread also_registered;
    for (int section = 0; section < 100; ++section) {
      watched_flavor().read_lock();
      const Item* item = published;
      const uint64_t seen = *item;
      // Some sections outlast several rounds of liburcu's thread.
      if (section % 20 == 0) std::this_thread::sleep_for(40ms);
      while (version < seen + 3) std::this_thread::sleep_for(50us);
      if (*item != seen) ++reused;
      watched_flavor().read_unlock();
    }
    done = true;
  });
  while (!done) {
    for (int i = 0; i < 50; ++i) retire(zone, published.exchange(make()));
    std::this_thread::sleep_for(50us);
  }
  reader.join();
  return reused;
}

}  // namespace

TestSuite(rcu, .timeout = 50);

Test(rcu, readers_never_see_an_item_reused) {
  cr_assert_eq(sections_that_saw_reuse([](Zone& zone, void* item) { zone.free_rcu(item); }), 0);
}

Test(rcu, readers_do_see_reuse_when_free_replaces_free_rcu) {
  cr_assert_gt(sections_that_saw_reuse([](Zone& zone, void* item) { zone.free(item); }), 0);
}

Test(rcu, one_callback_a_bucket) {
  stay_on_this_cpu();
  const RcuThread registered;
  Zone zone(options(1000 * kBucket));
  const Reader reader;
  defer(zone, 100 * kBucket + 1);
  // One more is the sweep for the last item, which the reader holds up.
  cr_assert_eq(callbacks_queued.load(), 100 + 1);
  cr_assert_eq(zone.stats().deferred, 100 * kBucket + 1);
}

Test(rcu, a_bucket_returns_in_one_trip) {
  stay_on_this_cpu();
  const RcuThread registered;
  Zone zone(options());
  std::optional<Reader> reader(std::in_place);
  defer(zone, 10 * kBucket);
  const uint64_t before = zone.stats().trips;
  reader.reset();
  zone.barrier();
  cr_assert_eq(zone.stats().trips - before, 10);
}

Test(rcu, the_backlog_is_bounded) {
  stay_on_this_cpu();
  const RcuThread registered;
  constexpr size_t kBacklog = 4 * kBucket;
  Zone zone(options(kBacklog));
  for (size_t i = 0; i < 200 * kBucket; ++i) {
    defer(zone, 1);
    // Beyond the backlog: the CPU's bucket, the shared one, and one that a sweep has added.
    cr_assert_leq(zone.stats().deferred, kBacklog + 3 * kBucket);
  }
}

Test(rcu, a_caller_over_the_backlog_waits_for_readers) {
  stay_on_this_cpu();
  Zone zone(options(kBucket));
  std::optional<Reader> reader(std::in_place);
  std::thread writer([&] {
    const RcuThread registered;
    defer(zone, 10 * kBucket);
  });
  while (grace_periods_awaited == 0) std::this_thread::sleep_for(1ms);
  std::this_thread::sleep_for(30ms);
  cr_assert_eq(zone.stats().deferred, 2 * kBucket + 1);
  reader.reset();
  writer.join();
}

Test(rcu, never_waits_inside_a_read_section) {
  const RcuThread registered;
  Zone zone(options(kBucket));
  watched_flavor().read_lock();
  defer(zone, 50 * kBucket);
  cr_assert_eq(grace_periods_awaited.load(), 0);
  cr_assert_eq(zone.stats().deferred, 50 * kBucket);
  watched_flavor().read_unlock();
}

Test(rcu, barrier_includes_part_filled_buckets) {
  const RcuThread registered;
  Zone zone(options());
  for (const size_t count : {size_t{1}, kBucket - 1, kBucket + 1}) {
    defer(zone, count);
    zone.barrier();
    cr_assert_eq(zone.stats().deferred, 0);
    cr_assert_eq(zone.stats().used, 0);
  }
}

Test(rcu, part_filled_buckets_come_back_unasked_and_wake_a_sleeper) {
  const RcuThread registered;
  ZoneOptions limited = options();
  limited.limit = 3;
  Zone zone(limited);
  void* items[3];
  for (int round = 0; round < 5; ++round) {
    cr_assert(zone.alloc_bulk(items, {.wait = kForever}));
    for (void* item : items) zone.free_rcu(item);
  }
  cr_assert_eq(grace_periods_awaited.load(), 0);
}

Test(rcu, dtor_runs_after_the_grace_period) {
  const RcuThread registered;
  std::atomic<size_t> dtors = 0;
  Zone zone(counting_dtors(dtors));
  {
    const Reader reader;
    defer(zone, 3 * kBucket + 5);
    std::this_thread::sleep_for(50ms);
    cr_assert_eq(dtors.load(), 0);
  }
  zone.barrier();
  cr_assert_eq(dtors.load(), 3 * kBucket + 5);
}

Test(rcu, waits_for_the_readers_of_the_given_flavor) {
  for (const rcu_flavor_struct* flavor : {&urcu_bp_flavor, &urcu_qsbr_flavor}) {
    const RcuThread registered(*flavor);
    std::atomic<size_t> dtors = 0;
    ZoneOptions other = counting_dtors(dtors);
    other.rcu_flavor = flavor;
    Zone zone(other);
    {
      const Reader reader(*flavor);
      defer(zone, kBucket + 5);
      flavor->thread_offline();
      std::this_thread::sleep_for(50ms);
      flavor->thread_online();
      cr_assert_eq(dtors.load(), 0);
    }
    zone.barrier();
    cr_assert_eq(dtors.load(), kBucket + 5);
  }
}

Test(rcu, destruction_waits_for_pending_items) {
  const RcuThread registered;
  std::atomic<size_t> dtors = 0;
  std::optional<Zone> zone(std::in_place, counting_dtors(dtors));
  std::optional<Reader> reader(std::in_place);
  defer(*zone, kBucket + 5);
  std::thread destroyer([&] { zone.reset(); });
  std::this_thread::sleep_for(50ms);
  cr_assert_eq(dtors.load(), 0);
  reader.reset();
  destroyer.join();
  cr_assert_eq(dtors.load(), kBucket + 5);
  // The callbacks that outlive the zone must leave it alone.
  watched_flavor().barrier();
  cr_assert_eq(dtors.load(), kBucket + 5);
}

Test(rcu, destruction_follows_a_chain_of_dtors_that_defer) {
  struct Chain {
    Zone* zone = nullptr;
    std::vector<void*> rest;
  } chain;
  const RcuThread registered;
  ZoneOptions chained = options();
  chained.context = &chain;
  chained.dtor = [](void*, void*, void* context) {
    auto& [zone, rest] = *static_cast<Chain*>(context);
    if (rest.empty()) return;
    void* next = rest.back();
    rest.pop_back();
    zone->free_rcu(next);
  };
  {
    Zone zone(chained);
    chain = {.zone = &zone, .rest = std::vector<void*>(20)};
    cr_assert(zone.alloc_bulk(chain.rest));
    defer(zone, 1);
  }
  cr_assert(chain.rest.empty());
}

}  // namespace uzone::test

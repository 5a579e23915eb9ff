// Races between a zone that has run out and a thread that changes what it can have.
#include <criterion/criterion.h>
#include <uzone/zone/depot/backend.h>
#include <uzone/zone/zone.h>

#include <array>
#include <chrono>
#include <functional>

#include "sim/engine/cache/keg_source.h"
#include "sim/engine/cache/model_backend.h"
#include "tests/zone/races/preemption.h"

namespace uzone::test {
namespace {

using internal::Backend;
using Point = Preemption::Point;

constexpr size_t kLimit = 8;

// Refuses its first import, and arms `after_refusal`. It has items from then on.
struct RefusesOnce final : internal::ItemSource {
  size_t import(std::span<void*> out) override {
    if (after_refusal == nullptr) return keg.import(out);
    std::exchange(after_refusal, nullptr)->arm();
    return 0;
  }
  void release(std::span<void* const> items) override { keg.release(items); }

  zonesim::KegSource keg{64, 8};
  Preemption* after_refusal = nullptr;
};

// A sleeper polls only if the last import failed. `other_call` clears that mark after the source
// has refused the sleeper, and before the sleeper looks at it. No free comes to wake it.
void require_sleeper_wakes(const std::function<void(Backend&)>& other_call) {
  // Only a sleeper that was forgotten waits at all, and it waits for the whole of this.
  constexpr std::chrono::seconds kTimeout{20};
  for (const bool recover : {true, false}) {
    RefusesOnce source;
    zonesim::ModelBackend backend(
        {.geometry = {.size = 4, .buckets = 1, .bucket_items = 4, .shape = {}},
         .recover = recover,
         .limit = kLimit},
        source);
    Preemption before_sleep(Point::after_last_unlock, [&] {
      cr_assert(backend.depot().import_failed());
      other_call(backend);
      cr_assert_not(backend.depot().import_failed());
    });
    source.after_refusal = &before_sleep;

    void* item = nullptr;
    const auto start = std::chrono::steady_clock::now();
    cr_assert(backend.alloc_waiting(
        {.out = {&item, 1}, .timeout = kTimeout, .is_possible = [] { return true; }}));
    cr_assert(before_sleep.happened());
    cr_assert(std::chrono::steady_clock::now() - start < kTimeout, "nothing woke the sleeper");
  }
}

Test(limit, a_refused_sleeper_wakes_when_another_import_succeeds) {
  require_sleeper_wakes([](Backend& backend) {
    void* item = nullptr;
    cr_assert(backend.depot().take({.out = {&item, 1}}));
  });
}

Test(limit, a_refused_sleeper_wakes_when_the_limit_refuses_another_call) {
  require_sleeper_wakes([](Backend& backend) {
    std::array<void*, kLimit + 1> too_many{};
    cr_assert_not(backend.depot().take({.out = too_many}));
  });
}

// A free finds room to restart the caches, and the limit falls before it has done so.
Test(limit, caches_stay_stopped_when_the_limit_falls_during_a_restart) {
  Zone zone({.size = 64, .limit = kLimit, .cache_capacity = 4, .may_leak = true});
  Cache cache(zone);
  std::array<void*, kLimit> live{};
  cr_assert(cache.alloc_bulk(live));
  cr_assert_null(cache.alloc());
  cr_assert_eq(zone.stats().recoveries, 1);
  zone.set_limit(10'000);

  // The first lock is the depot's, for the free itself.
  Preemption before_restart(Point::before_lock, [&] { zone.set_limit(2); });
  Preemption after_free(Point::after_last_unlock, [&] { before_restart.arm(); });
  after_free.arm();
  cache.free(live[0]);
  cr_assert(before_restart.happened());

  cache.free(live[1]);
  cr_assert_null(cache.alloc(), "a seventh item is live under a limit of 2");

  cache.free_bulk(std::span(live).subspan(2));
  cr_assert_not_null(cache.alloc());
}

}  // namespace
}  // namespace uzone::test

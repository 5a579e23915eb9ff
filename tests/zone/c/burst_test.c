/* Bursts from C. */
#include <signal.h>

#include "tests/zone/c/support.h"

enum { kLimit = 100 };

static void require_the_limit(uzone_burst* burst) {
  void* items[kLimit];
  for (size_t i = 0; i < kLimit / 2; ++i) cr_assert_not_null(items[i] = uzone_burst_alloc(burst));
  cr_assert(uzone_burst_alloc_bulk(burst, items + kLimit / 2, kLimit / 2));
  ASSERT_FAILS(uzone_burst_alloc(burst), ENOMEM);
  ASSERT_FAILS(uzone_burst_alloc_bulk(burst, items, 1), ENOMEM);
  for (size_t i = 0; i < kLimit; ++i) *(size_t*)items[i] = i;
  for (size_t i = 0; i < kLimit; ++i) cr_assert_eq(*(size_t*)items[i], i);
  uzone_burst_free_bulk(burst, items, 3);
  for (size_t i = 3; i < kLimit; ++i) uzone_burst_free(burst, items[i]);
  uzone_burst_free(burst, NULL);
}

Test(burst, gives_exactly_the_limit_on_a_zone_and_on_a_cache) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = kLimit, .cache_capacity = 16);
  uzone_cache* cache = uzone_cache_create(zone);
  for (int round = 0; round < 10; ++round) {
    uzone_burst burst;
    uzone_burst_begin(&burst, zone);
    require_the_limit(&burst);
    uzone_burst_end(&burst);
    uzone_burst_begin_cache(&burst, cache);
    require_the_limit(&burst);
    uzone_burst_end(&burst);
    uzone_burst_end(&burst);
    uzone_cache_flush(cache);
    cr_assert_eq(stats_of(zone).used, 0);
  }
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

static bool poll_once(uzone_cache* cache) {
  UZONE_CACHE_BURST(burst, cache);
  void* items[8];
  if (!uzone_burst_alloc_bulk(&burst, items, 8)) return false;
  uzone_burst_free(&burst, uzone_burst_alloc(&burst));
  uzone_burst_free_bulk(&burst, items, 8);
  return true;
}

Test(burst, the_macro_ends_it_with_its_block_and_hits_make_no_trips) {
  uzone_zone* zone = MAKE_ZONE(.size = 64);
  uzone_cache* cache = uzone_cache_create(zone);
  for (int i = 0; i < 100; ++i) cr_assert(poll_once(cache));
  cr_assert(stats_of(zone).trips == 1 && stats_of(zone).used == 0);
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

Test(burst, nests_and_takes_options) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = 2, .reserve = 1, .flags = UZONE_SLOT_FIRST);
  {
    UZONE_BURST(outer, zone);
    UZONE_BURST(inner, zone);
    void* first = uzone_burst_alloc(&outer);
    memset(first, 1, 64);
    uzone_burst_free_ex(&outer, first, NULL);
    void* both[2];
    cr_assert(uzone_burst_alloc_bulk_ex(&outer, both, 2, UZONE_ZERO | UZONE_USE_RESERVE, 0, NULL));
    cr_assert(all_bytes_are(first, 64, 0));
    ASSERT_FAILS(uzone_burst_alloc_ex(&inner, 0, 1000, NULL), ENOMEM);
    uzone_burst_free_bulk(&inner, both, 2);
  }
  cr_assert_eq(stats_of(zone).used, 0);
  uzone_destroy(zone);
}

Test(burst, a_call_after_its_end_stops_the_program, .signal = SIGABRT) {
  uzone_burst burst;
  uzone_burst_begin(&burst, MAKE_ZONE(.size = 64));
  uzone_burst_end(&burst);
  uzone_burst_alloc(&burst);
}

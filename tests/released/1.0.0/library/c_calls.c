/* A program written against 1.0.0's uzone.h: every function. */
#define _GNU_SOURCE
#include <sched.h>
#include <urcu/urcu-memb.h>

#include "tests/released/1.0.0/library/c_support.h"

static void check_zone(void) {
  uzone_zone* zone = MAKE_ZONE(.name = "calls", .size = 64, .limit = 8);
  void* items[8];
  CHECK(uzone_try_alloc(zone) == NULL);
  CHECK(uzone_alloc_bulk(zone, items, 4));
  CHECK(uzone_alloc_bulk_ex(zone, items + 4, 2, 0, UZONE_FOREVER, NULL));
  items[6] = uzone_alloc(zone);
  items[7] = uzone_alloc_ex(zone, 0, 0, NULL);
  for (int i = 0; i < 8; ++i) memset(items[i], i + 1, 64);
  for (int i = 0; i < 8; ++i) CHECK(((char*)items[i])[0] == i + 1);
  CHECK_FAILS(uzone_alloc(zone), ENOMEM);
  CHECK_FAILS(uzone_alloc_ex(zone, 0, 1000000, NULL), ENOMEM);

  const struct uzone_stats full = stats_of(zone);
  CHECK(strcmp(full.name, "calls") == 0 && full.size == 64 && full.limit == 8);
  CHECK(full.used == 8 && full.free == 0 && full.peak == 8 && full.stranded == 0);
  CHECK(full.requests == (CHECKED ? 8 : -1) && full.failures == 2 && full.sleeps == 1);
  CHECK(full.deferred == 0 && full.trips > 0 && full.recoveries > 0);
  CHECK(full.slab_bytes >= (full.used + full.slab_free) * full.size);

  uzone_free(zone, items[7]);
  items[7] = uzone_alloc_ex(zone, UZONE_ZERO, 0, NULL);
  CHECK(memcmp(items[7], (char[64]){0}, 64) == 0);
  CHECK_FAILS(uzone_prealloc(zone, 100), ENOMEM);
  uzone_set_limit(zone, 0);
  CHECK(uzone_prealloc(zone, 100));
  uzone_free_ex(zone, items[7], NULL);
  uzone_free_bulk(zone, items, 7);
  uzone_free(zone, NULL);
  CHECK(stats_of(zone).used == 0);

  uzone_reclaim(zone, UZONE_TRIM);
  uzone_reclaim(zone, UZONE_DRAIN);
  CHECK(stats_of(zone).free == stats_of(zone).stranded);
  uzone_reclaim_all(UZONE_DRAIN_CPUS);
  CHECK(stats_of(zone).free == 0);
  uzone_destroy(zone);
  uzone_destroy(NULL);
}

static void check_hits(void) {
  uzone_zone* zone = MAKE_ZONE(.size = 64);
  uzone_free(zone, uzone_alloc(zone));
  void* item = uzone_try_alloc(zone);
  CHECK(item != NULL && stats_of(zone).used == 1);
  CHECK(uzone_try_free(zone, item) && stats_of(zone).used == 0);
  const bool uses_rseq = uzone_uses_rseq();
  CHECK(uses_rseq == uzone_uses_rseq());

  if (CHECKED) {
    CHECK(uzone_inject_failures(zone, 1, 1));
    item = uzone_alloc(zone);
    CHECK(item != NULL);
    CHECK_FAILS(uzone_alloc(zone), ENOMEM);
    uzone_free(zone, item);
  } else {
    CHECK_FAILS(uzone_inject_failures(zone, 1, 1), ENOTSUP);
  }
  uzone_destroy(zone);
}

static void check_cache(void) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = 8);
  uzone_cache* cache = uzone_cache_create(zone);
  void* items[8];
  CHECK(uzone_cache_alloc_bulk(cache, items, 4));
  CHECK(uzone_cache_alloc_bulk_ex(cache, items + 4, 2, 0, UZONE_FOREVER, NULL));
  items[6] = uzone_cache_alloc(cache);
  items[7] = uzone_cache_alloc_ex(cache, UZONE_ZERO, 0, NULL);
  CHECK(memcmp(items[7], (char[64]){0}, 64) == 0 && stats_of(zone).used == 8);
  CHECK_FAILS(uzone_cache_alloc(cache), ENOMEM);
  uzone_cache_free_bulk(cache, items, 6);
  uzone_cache_free(cache, items[6]);
  uzone_cache_free_ex(cache, items[7], NULL);
  uzone_cache_flush(cache);
  CHECK(stats_of(zone).used == 0 && stats_of(zone).stranded == 0);
  uzone_cache_destroy(cache);
  uzone_cache_destroy(NULL);
  uzone_destroy(zone);
}

static void check_deferred_free(void) {
  urcu_memb_register_thread();
  uzone_zone* zone = MAKE_ZONE(.size = 64, .rcu_flavor = &urcu_memb_flavor, .rcu_backlog = 4096);
  void* item = uzone_alloc(zone);
  urcu_memb_read_lock();
  CHECK(uzone_free_rcu(zone, item) && stats_of(zone).deferred == 1);
  urcu_memb_read_unlock();
  uzone_barrier(zone);
  CHECK(stats_of(zone).deferred == 0 && stats_of(zone).used == 0);
  uzone_destroy(zone);
  urcu_memb_unregister_thread();
}

static void add_size(const struct uzone_stats* stats, void* sum) { *(size_t*)sum += stats->size; }

static void check_statistics(void) {
  const struct uzone_options options = {.name = "first", .size = 32};
  uzone_zone* first = uzone_create_sized(&options, sizeof options);
  uzone_zone* second = MAKE_ZONE(.name = "second", .size = 64);
  size_t sum = 0;
  CHECK(uzone_visit_stats(add_size, &sum) && sum == 96);
  char* table = uzone_format_stats();
  CHECK(strstr(table, "first") && strstr(table, "second") && strstr(table, "STRANDED"));
  free(table);

  /* However the struct grows, nothing is written past the size that is passed. */
  struct {
    struct uzone_stats stats;
    uint64_t after;
  } guarded = {.after = UINT64_MAX};
  CHECK(uzone_get_stats_sized(first, &guarded.stats, sizeof guarded.stats));
  CHECK(guarded.stats.size == 32 && guarded.after == UINT64_MAX);
  uzone_destroy(second);
  uzone_destroy(first);
}

int main(void) {
  /* On one CPU, what a call leaves in the cache is there for the next. */
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);

  check_symbols();
  check_zone();
  check_hits();
  check_cache();
  check_deferred_free();
  check_statistics();
  check_options();
  return 0;
}

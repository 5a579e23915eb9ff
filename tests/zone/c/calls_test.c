/* Allocating and freeing, through a zone and through a cache. */
#define _GNU_SOURCE
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <urcu/urcu-memb.h>

#include "tests/zone/c/support.h"

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void count_call(void* calls) { ++*(int*)calls; }

Test(calls, exactly_the_limit_can_be_live) {
  enum { kLimit = 1000 };
  int calls = 0;
  uzone_zone* zone =
      MAKE_ZONE(.size = sizeof(size_t), .limit = kLimit, .context = &calls, .on_limit = count_call);
  void* items[kLimit + 1];
  ASSERT_FAILS(uzone_alloc_bulk(zone, items, kLimit + 1), ENOMEM);
  cr_assert(uzone_alloc_bulk(zone, items, kLimit - 1));
  items[kLimit - 1] = uzone_alloc(zone);
  for (size_t i = 0; i < kLimit; ++i) *(size_t*)items[i] = i;
  for (size_t i = 0; i < kLimit; ++i) cr_assert_eq(*(size_t*)items[i], i);
  ASSERT_FAILS(uzone_alloc(zone), ENOMEM);
  cr_assert_eq(calls, 2);

  ASSERT_FAILS(uzone_prealloc(zone, kLimit + 1), ENOMEM);
  uzone_set_limit(zone, kLimit + 1);
  cr_assert(uzone_prealloc(zone, kLimit + 1));
  cr_assert_not_null(items[kLimit] = uzone_alloc(zone));
  uzone_free_bulk(zone, items, kLimit + 1);
  cr_assert_eq(stats_of(zone).used, 0);
  uzone_destroy(zone);
}

Test(calls, nothing_is_a_valid_amount) {
  uzone_zone* zone = MAKE_ZONE(.size = 8);
  uzone_cache* cache = uzone_cache_create(zone);
  cr_assert(uzone_alloc_bulk(zone, NULL, 0));
  cr_assert(uzone_cache_alloc_bulk(cache, NULL, 0));
  uzone_free_bulk(zone, NULL, 0);
  uzone_cache_free_bulk(cache, NULL, 0);
  uzone_free(zone, NULL);
  uzone_free_ex(zone, NULL, NULL);
  uzone_cache_free(cache, NULL);
  uzone_cache_free_ex(cache, NULL, NULL);
  cr_assert(uzone_try_free(zone, NULL));
  cr_assert(uzone_free_rcu(zone, NULL));
  cr_assert_eq(stats_of(zone).free, 0);
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

Test(calls, flags_and_timeouts) {
  const int64_t wait_ns = 5000000;
  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = 4, .reserve = 4);
  uzone_cache* cache = uzone_cache_create(zone);
  void* items[4];
  const int64_t start = now_ns();
  ASSERT_FAILS(uzone_alloc_ex(zone, 0, -1, NULL), ENOMEM);
  ASSERT_FAILS(uzone_cache_alloc(cache), ENOMEM);
  ASSERT_FAILS(uzone_cache_alloc_bulk(cache, items, 1), ENOMEM);
  for (unsigned flags = UZONE_USE_RESERVE, round = 0; round < 2; flags |= UZONE_ZERO, ++round) {
    items[0] = uzone_alloc_ex(zone, flags, 0, NULL);
    items[1] = uzone_cache_alloc_ex(cache, flags, 0, NULL);
    cr_assert(uzone_alloc_bulk_ex(zone, items + 2, 1, flags, 0, NULL));
    cr_assert(uzone_cache_alloc_bulk_ex(cache, items + 3, 1, flags, 0, NULL));
    for (size_t i = 0; i < 4; ++i) {
      if (round == 1) cr_assert(all_bytes_are(items[i], 64, 0));
      memset(items[i], 0xff, 64);
    }
    void* more;
    ASSERT_FAILS(uzone_alloc_ex(zone, flags, wait_ns, NULL), ENOMEM);
    ASSERT_FAILS(uzone_alloc_bulk_ex(zone, &more, 1, flags, wait_ns, NULL), ENOMEM);
    ASSERT_FAILS(uzone_cache_alloc_ex(cache, flags, wait_ns, NULL), ENOMEM);
    ASSERT_FAILS(uzone_cache_alloc_bulk_ex(cache, &more, 1, flags, wait_ns, NULL), ENOMEM);
    uzone_free_bulk(zone, items, 4);
  }
  cr_assert_geq(now_ns() - start, 8 * wait_ns);
  cr_assert_eq(stats_of(zone).sleeps, 8);
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

static void* wait_forever(void* zone) { return uzone_alloc_ex(zone, 0, UZONE_FOREVER, NULL); }

Test(calls, a_free_wakes_a_sleeper, .timeout = 30) {
  uzone_zone* zone = MAKE_ZONE(.size = 8, .limit = 1);
  void* item = uzone_alloc(zone);
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, NULL, wait_forever, zone), 0);
  while (stats_of(zone).sleeps == 0) sched_yield();
  uzone_free(zone, item);
  void* woken_with = NULL;
  pthread_join(thread, &woken_with);
  cr_assert_eq(woken_with, item);
  uzone_free(zone, item);
  uzone_destroy(zone);
}

static bool add_one(void* item, void* arg, void* context) {
  if (arg != NULL) ++*(int*)arg;
  return item != context && arg != NULL;
}

static void add_ten(void* item, void* arg, void* context) {
  if (item != context && arg != NULL) *(int*)arg += 10;
}

Test(calls, arguments_reach_the_ctor_and_the_dtor) {
  uzone_zone* zone = MAKE_ZONE(.size = 8, .ctor = add_one, .dtor = add_ten);
  uzone_cache* cache = uzone_cache_create(zone);
  int sum = 0;
  uzone_free_ex(zone, uzone_cache_alloc_ex(cache, 0, 0, &sum), &sum);
  uzone_cache_free_ex(cache, uzone_alloc_ex(zone, 0, 0, &sum), &sum);
  cr_assert_eq(sum, 22);
  void* items[5];
  cr_assert(uzone_alloc_bulk_ex(zone, items, 2, 0, 0, &sum));
  cr_assert(uzone_cache_alloc_bulk_ex(cache, items + 2, 3, 0, 0, &sum));
  cr_assert_eq(sum, 27);
  uzone_cache_free_bulk(cache, items, 5);
  ASSERT_FAILS(uzone_alloc(zone), ENOMEM);
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

Test(calls, a_cache_holds_items_until_it_is_flushed) {
  uzone_zone* zone = MAKE_ZONE(.size = 8, .cache_capacity = 16);
  uzone_cache* cache = uzone_cache_create(zone);
  void* items[100];
  cr_assert(uzone_cache_alloc_bulk(cache, items, 99));
  cr_assert_not_null(items[99] = uzone_cache_alloc(cache));
  for (size_t i = 0; i < 100; ++i) uzone_cache_free(cache, items[i]);
  uzone_cache_free(cache, uzone_cache_alloc(cache));
  cr_assert_geq(stats_of(zone).stranded, 1);
  cr_assert_leq(stats_of(zone).stranded, 16);
  uzone_cache_flush(cache);
  cr_assert_eq(stats_of(zone).stranded, 0);
  cr_assert_eq(stats_of(zone).used, 0);
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
}

Test(calls, try_calls_are_hits_alone) {
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  cr_assert_eq(sched_setaffinity(0, sizeof here, &here), 0);
  uzone_zone* zone = MAKE_ZONE(.size = 8);
  ASSERT_FAILS(uzone_try_alloc(zone), 0);
  void* item = uzone_alloc(zone);
  cr_assert(uzone_try_free(zone, item));
  cr_assert_eq(uzone_try_alloc(zone), item);
  uzone_free(zone, item);
  uzone_destroy(zone);
}

Test(calls, reclaim_goes_as_far_as_asked) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .prealloc = 5000);
  static void* spike[20000];
  cr_assert(uzone_alloc_bulk(zone, spike, 20000));
  uzone_free_bulk(zone, spike, 20000);
  for (int i = 0; i < 20; ++i) uzone_reclaim(zone, UZONE_TRIM);
  cr_assert_eq(stats_of(zone).free, 5000);
  uzone_reclaim(zone, UZONE_DRAIN);
  cr_assert_gt(stats_of(zone).stranded, 0);
  cr_assert_eq(stats_of(zone).free, stats_of(zone).stranded);
  uzone_reclaim_all(UZONE_DRAIN_CPUS);
  cr_assert_eq(stats_of(zone).free, 0);
  cr_assert_eq(stats_of(zone).slab_bytes, 0);
  uzone_destroy(zone);
}

static int grace_periods;

static void count_grace_period(void) {
  ++grace_periods;
  urcu_memb_synchronize_rcu();
}

Test(calls, free_rcu_waits_for_the_reader) {
  urcu_memb_register_thread();
  uzone_zone* zone = MAKE_ZONE(.size = 8, .limit = 1);
  void* item = uzone_alloc(zone);
  urcu_memb_read_lock();
  cr_assert(uzone_free_rcu(zone, item));
  ASSERT_FAILS(uzone_alloc_ex(zone, 0, 50000000, NULL), ENOMEM);
  cr_assert_eq(stats_of(zone).deferred, 1);
  urcu_memb_read_unlock();
  uzone_barrier(zone);
  cr_assert_eq(stats_of(zone).deferred, 0);
  cr_assert_eq(uzone_alloc(zone), item);
  uzone_free(zone, item);
  uzone_destroy(zone);
  urcu_memb_unregister_thread();
}

Test(calls, the_backlog_waits_on_the_given_flavour) {
  static struct rcu_flavor_struct flavor;
  flavor = urcu_memb_flavor;
  flavor.update_synchronize_rcu = count_grace_period;
  urcu_memb_register_thread();
  /* 4,000 items are far below the default backlog. */
  uzone_zone* zone = MAKE_ZONE(.size = 8, .rcu_flavor = &flavor, .rcu_backlog = 1);
  for (int i = 0; i < 4000; ++i) cr_assert(uzone_free_rcu(zone, uzone_alloc(zone)));
  cr_assert_gt(grace_periods, 0);
  uzone_destroy(zone);
  urcu_memb_unregister_thread();
}

Test(calls, only_the_checked_library_injects_failures) {
  uzone_zone* zone = MAKE_ZONE(.size = 8);
  if (CHECKED) {
    cr_assert(uzone_inject_failures(zone, 3, 2));
    for (int call = 0; call < 9; ++call) {
      void* item = uzone_alloc(zone);
      cr_assert_eq(item == NULL, call % 3 == 2);
      uzone_free(zone, item);
    }
  } else {
    ASSERT_FAILS(uzone_inject_failures(zone, 3, 2), ENOTSUP);
  }
  uzone_destroy(zone);
}

#if CHECKED
Test(calls, a_double_free_aborts, .signal = SIGABRT) {
  uzone_zone* zone = MAKE_ZONE(.size = 8);
  void* item = uzone_alloc(zone);
  uzone_free(zone, item);
  uzone_free(zone, item);
}
#endif

Test(calls, rseq_is_used_where_glibc_and_the_kernel_offer_it) {
  const long fences = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  bool offered = __rseq_size != 0 && fences > 0 && (fences & MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ);
#if !defined(__x86_64__) && !defined(__aarch64__)
  offered = false;
#endif
  cr_assert_eq(uzone_uses_rseq(), offered);
}

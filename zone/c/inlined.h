/* The hits of the C interface, inlined. <uzone/uzone.h> includes this under UZONE_INLINE, which
 * ties the program to the static library of the same release. A miss calls the function of the same
 * name. */
#pragma once

#include <uzone/burst_fields.h>
#include <uzone/percpu/hits.h>
#include <uzone/percpu/loan.h>
#include <uzone/percpu/rseq.h>

/* The first fields of a uzone_zone and of a uzone_cache. */
struct uzone_internal_zone {
  struct uzone_internal_doors doors;
  void* deferred_door;
  void* lender;
};
struct uzone_internal_cache {
  struct uzone_internal_hits hits;
  void* lender;
};

UZONE_INLINED struct uzone_internal_zone* uzone_internal_zone_of(uzone_zone* zone) {
  return (struct uzone_internal_zone*)zone;
}
UZONE_INLINED struct uzone_internal_cache* uzone_internal_cache_of(uzone_cache* cache) {
  return (struct uzone_internal_cache*)cache;
}

/* Zones. */

UZONE_INLINED void* uzone_internal_alloc(uzone_zone* zone) {
  void* item;
  if (UZONE_LIKELY(uzone_internal_cpu_pop(&uzone_internal_zone_of(zone)->doors, &item)))
    return item;
  return uzone_alloc(zone);
}

UZONE_INLINED void uzone_internal_free(uzone_zone* zone, void* item) {
  if (UZONE_UNLIKELY(!item)) return;
  if (UZONE_LIKELY(uzone_internal_cpu_push(&uzone_internal_zone_of(zone)->doors, item))) return;
  uzone_free(zone, item);
}

UZONE_INLINED bool uzone_internal_alloc_bulk(uzone_zone* zone, void** items, size_t count) {
  if (UZONE_LIKELY(
          uzone_internal_rseq_pop_bulk(&uzone_internal_zone_of(zone)->doors.any, items, count)))
    return true;
  return uzone_alloc_bulk(zone, items, count);
}

UZONE_INLINED void uzone_internal_free_bulk(uzone_zone* zone, void* const* items, size_t count) {
  if (UZONE_LIKELY(
          uzone_internal_rseq_push_bulk(&uzone_internal_zone_of(zone)->doors.any, items, count)))
    return;
  uzone_free_bulk(zone, items, count);
}

UZONE_INLINED bool uzone_internal_free_rcu(uzone_zone* zone, void* item) {
  if (UZONE_UNLIKELY(!item)) return true;
  if (UZONE_LIKELY(uzone_internal_rseq_push(&uzone_internal_zone_of(zone)->deferred_door, item)))
    return true;
  return uzone_free_rcu(zone, item);
}

/* Caches. */

UZONE_INLINED void* uzone_internal_cache_alloc(uzone_cache* cache) {
  void* item;
  if (UZONE_LIKELY(uzone_internal_pop(&uzone_internal_cache_of(cache)->hits, &item))) return item;
  return uzone_cache_alloc(cache);
}

UZONE_INLINED void uzone_internal_cache_free(uzone_cache* cache, void* item) {
  if (UZONE_UNLIKELY(!item)) return;
  if (UZONE_LIKELY(uzone_internal_push(&uzone_internal_cache_of(cache)->hits, item))) return;
  uzone_cache_free(cache, item);
}

UZONE_INLINED bool uzone_internal_cache_alloc_bulk(uzone_cache* cache, void** items, size_t count) {
  if (UZONE_LIKELY(uzone_internal_pop_bulk(&uzone_internal_cache_of(cache)->hits, items, count)))
    return true;
  return uzone_cache_alloc_bulk(cache, items, count);
}

UZONE_INLINED void uzone_internal_cache_free_bulk(uzone_cache* cache, void* const* items,
                                                  size_t count) {
  if (UZONE_LIKELY(uzone_internal_push_bulk(&uzone_internal_cache_of(cache)->hits, items, count)))
    return;
  uzone_cache_free_bulk(cache, items, count);
}

/* Bursts. Out-of-line calls get a copy, so that the original can stay in registers. */

UZONE_INLINED void uzone_internal_copy_its_loan(uzone_burst* to, const uzone_burst* from) {
  struct uzone_internal_loan loan, copy;
  uzone_internal_read_burst(&loan, from);
  uzone_internal_copy_loan(&copy, &loan);
  uzone_internal_write_burst(to, &copy);
}

/* Runs `call`, a statement, on a copy of `burst` that is called `copy`. */
#define UZONE_WITH_COPY(call)                    \
  uzone_burst copy;                              \
  copy.internal_lender = burst->internal_lender; \
  uzone_internal_copy_its_loan(&copy, burst);    \
  call;                                          \
  uzone_internal_copy_its_loan(burst, &copy)

UZONE_INLINED void uzone_internal_burst_begin(uzone_burst* burst, uzone_zone* zone) {
  struct uzone_internal_loan loan;
  if (UZONE_LIKELY(uzone_internal_borrow_cpu(&loan, &uzone_internal_zone_of(zone)->doors.any))) {
    uzone_internal_write_burst(burst, &loan);
  } else {
    uzone_burst copy;
    uzone_burst_begin(&copy, zone);
    uzone_internal_copy_its_loan(burst, &copy);
  }
  burst->internal_lender = uzone_internal_zone_of(zone)->lender;
}

UZONE_INLINED void uzone_internal_burst_begin_cache(uzone_burst* burst, uzone_cache* cache) {
  struct uzone_internal_loan loan;
  if (UZONE_LIKELY(uzone_internal_borrow_owned(&loan, &uzone_internal_cache_of(cache)->hits))) {
    uzone_internal_write_burst(burst, &loan);
  } else {
    uzone_burst copy;
    uzone_burst_begin_cache(&copy, cache);
    uzone_internal_copy_its_loan(burst, &copy);
  }
  burst->internal_lender = uzone_internal_cache_of(cache)->lender;
}

UZONE_INLINED void* uzone_internal_burst_alloc(uzone_burst* burst) {
  void* item;
  struct uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  if (UZONE_LIKELY(uzone_internal_loan_pop(&loan, &item))) {
    uzone_internal_write_burst(burst, &loan);
    return item;
  }
  UZONE_WITH_COPY(void* const result = uzone_burst_alloc(&copy));
  return result;
}

UZONE_INLINED void uzone_internal_burst_free(uzone_burst* burst, void* item) {
  if (UZONE_UNLIKELY(!item)) return;
  struct uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  if (UZONE_LIKELY(uzone_internal_loan_push(&loan, item))) {
    uzone_internal_write_burst(burst, &loan);
    return;
  }
  UZONE_WITH_COPY(uzone_burst_free(&copy, item));
}

UZONE_INLINED bool uzone_internal_burst_alloc_bulk(uzone_burst* burst, void** items, size_t count) {
  struct uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  if (UZONE_LIKELY(uzone_internal_loan_pop_bulk(&loan, items, count))) {
    uzone_internal_write_burst(burst, &loan);
    return true;
  }
  UZONE_WITH_COPY(const bool result = uzone_burst_alloc_bulk(&copy, items, count));
  return result;
}

UZONE_INLINED void uzone_internal_burst_free_bulk(uzone_burst* burst, void* const* items,
                                                  size_t count) {
  struct uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  if (UZONE_LIKELY(uzone_internal_loan_push_bulk(&loan, items, count))) {
    uzone_internal_write_burst(burst, &loan);
    return;
  }
  UZONE_WITH_COPY(uzone_burst_free_bulk(&copy, items, count));
}

#undef UZONE_WITH_COPY

#define uzone_alloc(...) uzone_internal_alloc(__VA_ARGS__)
#define uzone_free(...) uzone_internal_free(__VA_ARGS__)
#define uzone_alloc_bulk(...) uzone_internal_alloc_bulk(__VA_ARGS__)
#define uzone_free_bulk(...) uzone_internal_free_bulk(__VA_ARGS__)
#define uzone_free_rcu(...) uzone_internal_free_rcu(__VA_ARGS__)
#define uzone_cache_alloc(...) uzone_internal_cache_alloc(__VA_ARGS__)
#define uzone_cache_free(...) uzone_internal_cache_free(__VA_ARGS__)
#define uzone_cache_alloc_bulk(...) uzone_internal_cache_alloc_bulk(__VA_ARGS__)
#define uzone_cache_free_bulk(...) uzone_internal_cache_free_bulk(__VA_ARGS__)
#define uzone_burst_begin(...) uzone_internal_burst_begin(__VA_ARGS__)
#define uzone_burst_begin_cache(...) uzone_internal_burst_begin_cache(__VA_ARGS__)
#define uzone_burst_end(...) uzone_internal_burst_end(__VA_ARGS__)
#define uzone_burst_alloc(...) uzone_internal_burst_alloc(__VA_ARGS__)
#define uzone_burst_free(...) uzone_internal_burst_free(__VA_ARGS__)
#define uzone_burst_alloc_bulk(...) uzone_internal_burst_alloc_bulk(__VA_ARGS__)
#define uzone_burst_free_bulk(...) uzone_internal_burst_free_bulk(__VA_ARGS__)
#define UZONE_BURST_CLEANUP uzone_internal_burst_end

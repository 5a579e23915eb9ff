/* Converts between a uzone_burst and the uzone_internal_loan that hits work on. Once this is
 * inlined, the compiler removes the copying. */
#pragma once

#include <uzone/percpu/loan.h>

/* Include this only after the declarations of <uzone/uzone.h>. */

#ifdef __cplusplus
extern "C" {
#endif
/* What a burst has once it has ended, so that its calls miss. Only the static library exports it.
 */
extern struct uzone_internal_hits uzone_internal_ended;
#ifdef __cplusplus
}
#endif

UZONE_INLINED void uzone_internal_read_burst(struct uzone_internal_loan* loan,
                                             const uzone_burst* burst) {
  loan->top = burst->internal_top;
  loan->slot = burst->internal_slot;
  loan->cache = (struct uzone_internal_hits*)burst->internal_cache;
}

UZONE_INLINED void uzone_internal_write_burst(uzone_burst* burst,
                                              const struct uzone_internal_loan* loan) {
  burst->internal_top = loan->top;
  burst->internal_slot = loan->slot;
  burst->internal_cache = loan->cache;
}

/* Returns the burst's cache. A second call changes nothing. */
UZONE_INLINED void uzone_internal_burst_end(uzone_burst* burst) {
  struct uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  uzone_internal_repay(&loan);
  uzone_internal_hold_nothing(&loan, &uzone_internal_ended);
  uzone_internal_write_burst(burst, &loan);
  burst->internal_lender = UZONE_NULL;
}

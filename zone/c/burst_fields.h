/* Converts between a uzone_burst and the uzone_internal_loan that hits work on. Once this is
 * inlined, the compiler removes the copying. */
#pragma once

#include <uzone/percpu/loan.h>

/* Include this only after the declarations of <uzone/uzone.h>. */

#ifdef __cplusplus
extern "C" {
#endif
/* Call this when uzone_internal_repay() returns false. Only the static library has it. */
void uzone_internal_repaid(void* lender, struct uzone_internal_hits* home);
#ifdef __cplusplus
}
#endif

UZONE_INLINED void uzone_internal_read_burst(struct uzone_internal_loan* loan,
                                             const uzone_burst* burst) {
  loan->top = burst->internal_top;
  loan->slot = burst->internal_slot;
  loan->bottom = burst->internal_bottom;
  loan->limit = burst->internal_limit;
  loan->home = (struct uzone_internal_hits*)burst->internal_home;
}

UZONE_INLINED void uzone_internal_write_burst(uzone_burst* burst,
                                              const struct uzone_internal_loan* loan) {
  burst->internal_top = loan->top;
  burst->internal_slot = loan->slot;
  burst->internal_bottom = loan->bottom;
  burst->internal_limit = loan->limit;
  burst->internal_home = loan->home;
}

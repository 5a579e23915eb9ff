// A *loan* is a cache that a burst has borrowed. The burst works on this copy, whose address is
// never taken, so the compiler keeps it in registers. No other thread waits for a loan to end: it
// finds the cache marked as lent, and misses.
#pragma once

#include <uzone/percpu/hits.h>
#include <uzone/percpu/inline.h>
#include <uzone/percpu/rseq.h>

struct uzone_internal_loan {
  uint64_t top;
  uint64_t slot;
  uint64_t bottom;
  uint64_t limit;
  struct uzone_internal_hits* home;  // the cache; null if none was free, and every call misses
};

UZONE_INLINED void uzone_internal_hold_nothing(struct uzone_internal_loan* loan) {
  loan->top = loan->bottom = loan->limit = 0;
  loan->slot = UZONE_SLOT_CLOSED;
  loan->home = UZONE_NULL;
}

// `home` has been marked as lent, and `top` is what it had before.
UZONE_INLINED void uzone_internal_hold(struct uzone_internal_loan* loan,
                                       struct uzone_internal_hits* home, uint64_t top) {
  loan->top = top;
  loan->slot = home->slot;
  loan->bottom = home->bottom;
  loan->limit = home->limit;
  loan->home = home;
}

// Hides from the optimiser where a word comes from. Otherwise GCC sees neighbouring words stored
// together, keeps the whole loan in a vector register, and takes it apart again for each hit.
UZONE_INLINED uint64_t uzone_internal_scalar(uint64_t word) {
  __asm__("" : "+r"(word));
  return word;
}

// To or from a copy that out-of-line code may see.
UZONE_INLINED void uzone_internal_copy_loan(struct uzone_internal_loan* to,
                                            const struct uzone_internal_loan* from) {
  to->top = uzone_internal_scalar(from->top);
  to->slot = uzone_internal_scalar(from->slot);
  to->bottom = uzone_internal_scalar(from->bottom);
  to->limit = uzone_internal_scalar(from->limit);
  to->home = (struct uzone_internal_hits*)(uintptr_t)uzone_internal_scalar((uintptr_t)from->home);
}

// Each of these two leaves `loan` alone if it fails.

UZONE_INLINED bool uzone_internal_borrow_cpu(struct uzone_internal_loan* loan, void* const* door) {
  struct uzone_internal_hits* home;
  uint64_t top;
  if (UZONE_UNLIKELY(!uzone_internal_rseq_mark(door, UZONE_TOP_LENT, &home, &top))) return false;
  uzone_internal_hold(loan, home, top);
  return true;
}

UZONE_INLINED bool uzone_internal_borrow_owned(struct uzone_internal_loan* loan,
                                               struct uzone_internal_hits* home) {
  const uint64_t top = home->top;
  if (UZONE_UNLIKELY((int64_t)top < 0 || uzone_internal_gate(home) != UZONE_GATE_OPEN))
    return false;
  uzone_internal_hold(loan, home, top);
  home->top = top | UZONE_TOP_LENT;
  home->slot = UZONE_SLOT_CLOSED;
  return true;
}

// Returns the cache. False if its gate is raised, and the caller must then tell the lender. A
// thread that wants the items raises the gate, fences every CPU and then reads `top`. So either
// that thread finds the cache returned, or this one finds the gate raised.
UZONE_INLINED bool uzone_internal_repay(const struct uzone_internal_loan* loan) {
  struct uzone_internal_hits* const home = loan->home;
  if (UZONE_UNLIKELY(!home)) return true;
  home->slot = loan->slot;
  __atomic_store_n(&home->top, loan->top, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return uzone_internal_gate(home) == UZONE_GATE_OPEN;
}

UZONE_INLINED bool uzone_internal_loan_pop(struct uzone_internal_loan* loan, void** item) {
  if (UZONE_IN_SLOT(loan->slot > UZONE_SLOT_CLOSED)) {
    *item = uzone_internal_not_null(uzone_internal_place(loan->slot));
    loan->slot = UZONE_SLOT_EMPTY;
    return true;
  }
  if (UZONE_UNLIKELY(loan->top == loan->bottom)) return false;
  loan->top -= sizeof(void*);
  *item = uzone_internal_not_null(*uzone_internal_place(loan->top));
  return true;
}

UZONE_INLINED bool uzone_internal_loan_push(struct uzone_internal_loan* loan, void* item) {
  if (UZONE_IN_SLOT(loan->slot == UZONE_SLOT_EMPTY)) {
    loan->slot = (uintptr_t)item;
    if (loan->slot <= UZONE_SLOT_CLOSED) __builtin_unreachable();
    return true;
  }
  if (UZONE_UNLIKELY(loan->top == loan->limit)) return false;
  *uzone_internal_place(loan->top) = item;
  loan->top += sizeof(void*);
  return true;
}

UZONE_INLINED bool uzone_internal_loan_pop_bulk(struct uzone_internal_loan* loan, void** out,
                                                size_t count) {
  if (UZONE_UNLIKELY(count * sizeof(void*) > loan->top - loan->bottom)) return false;
  loan->top -= count * sizeof(void*);
  uzone_internal_copy(out, uzone_internal_place(loan->top), count);
  return true;
}

UZONE_INLINED bool uzone_internal_loan_push_bulk(struct uzone_internal_loan* loan,
                                                 void* const* items, size_t count) {
  if (UZONE_UNLIKELY(count * sizeof(void*) > loan->limit - loan->top)) return false;
  uzone_internal_copy(uzone_internal_place(loan->top), items, count);
  loan->top += count * sizeof(void*);
  return true;
}

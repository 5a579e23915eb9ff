// A *loan* is a cache that a burst has borrowed. The burst keeps the top and the slot in this
// struct, whose address is never taken, so the compiler keeps them in registers. It never reads
// them from the cache, but stores each change there, so that the cache can be recalled (see
// hits.h). No other thread waits for a loan to end: it finds the cache marked as lent, and misses.
#pragma once

#include <uzone/percpu/hits.h>
#include <uzone/percpu/inline.h>
#include <uzone/percpu/rseq.h>

struct uzone_internal_loan {
  uint64_t top;
  uint64_t slot;
  struct uzone_internal_hits* cache;
};

// For when no cache is free. `dummy` has no bucket and is marked as lent, so every call misses, and
// the loan's end leaves it as it was. Any number of bursts may have it.
UZONE_INLINED void uzone_internal_hold_nothing(struct uzone_internal_loan* loan,
                                               struct uzone_internal_hits* dummy) {
  loan->top = UZONE_TOP_LENT;
  loan->slot = UZONE_SLOT_CLOSED;
  loan->cache = dummy;
}

// Marks as lent a cache that the caller has to itself, and whose top is `top`.
UZONE_INLINED void uzone_internal_hold(struct uzone_internal_loan* loan,
                                       struct uzone_internal_hits* cache, uint64_t top) {
  loan->top = top;
  loan->slot = cache->slot;
  loan->cache = cache;
  __atomic_store_n(&cache->lent_top, top, __ATOMIC_RELAXED);
  __atomic_store_n(&cache->lent_slot, loan->slot, __ATOMIC_RELAXED);
  __atomic_store_n(&cache->top, top | UZONE_TOP_LENT, __ATOMIC_RELEASE);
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
  to->cache = (struct uzone_internal_hits*)(uintptr_t)uzone_internal_scalar((uintptr_t)from->cache);
}

// Each of these two leaves `loan` alone if it fails.

UZONE_INLINED bool uzone_internal_borrow_cpu(struct uzone_internal_loan* loan, void* const* door) {
  return uzone_internal_rseq_borrow(door, &loan->cache, &loan->top, &loan->slot);
}

UZONE_INLINED bool uzone_internal_borrow_owned(struct uzone_internal_loan* loan,
                                               struct uzone_internal_hits* cache) {
  const uint64_t top = cache->top;
  if (UZONE_UNLIKELY((int64_t)top < 0)) return false;
  uzone_internal_hold(loan, cache, top);
  __atomic_store_n(&cache->slot, UZONE_SLOT_CLOSED, __ATOMIC_RELEASE);
  return true;
}

// Returns the cache. If it has been recalled, it stays so until its next miss.
UZONE_INLINED void uzone_internal_repay(const struct uzone_internal_loan* loan) {
  __atomic_store_n(&loan->cache->slot, loan->slot, __ATOMIC_RELAXED);
  __atomic_store_n(&loan->cache->top, loan->top, __ATOMIC_RELEASE);
}

UZONE_INLINED bool uzone_internal_loan_pop(struct uzone_internal_loan* loan, void** item) {
  struct uzone_internal_hits* const cache = loan->cache;
  if (UZONE_IN_SLOT(loan->slot > UZONE_SLOT_CLOSED)) {
    if (!uzone_internal_pop_slot(cache, loan->slot, &cache->lent_slot, item)) return false;
    loan->slot = UZONE_SLOT_EMPTY;
    return true;
  }
  if (!uzone_internal_pop_stack(cache, loan->top, &cache->lent_top, item)) return false;
  loan->top -= sizeof(void*);
  return true;
}

UZONE_INLINED bool uzone_internal_loan_push(struct uzone_internal_loan* loan, void* item) {
  struct uzone_internal_hits* const cache = loan->cache;
  if (UZONE_IN_SLOT(loan->slot == UZONE_SLOT_EMPTY)) {
    loan->slot = (uintptr_t)item;
    if (loan->slot <= UZONE_SLOT_CLOSED) __builtin_unreachable();
    __atomic_store_n(&cache->lent_slot, loan->slot, __ATOMIC_RELEASE);
    return true;
  }
  if (!uzone_internal_push_stack(cache, loan->top, &cache->lent_top, item)) return false;
  loan->top += sizeof(void*);
  return true;
}

UZONE_INLINED bool uzone_internal_loan_pop_bulk(struct uzone_internal_loan* loan, void** out,
                                                size_t count) {
  if (!uzone_internal_pop_run(loan->cache, loan->top, &loan->cache->lent_top, out, count))
    return false;
  loan->top -= count * sizeof(void*);
  return true;
}

UZONE_INLINED bool uzone_internal_loan_push_bulk(struct uzone_internal_loan* loan,
                                                 void* const* items, size_t count) {
  if (!uzone_internal_push_run(loan->cache, loan->top, &loan->cache->lent_top, items, count))
    return false;
  loan->top += count * sizeof(void*);
  return true;
}

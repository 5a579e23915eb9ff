// What inlined code sees of a cache, and the hits of a thread that has the cache to itself.
// rseq.h has the same hits for a cache that a CPU's threads share.
#pragma once

#include <uzone/percpu/copy.h>
#include <uzone/percpu/inline.h>

// Besides an item, a slot may hold these. A closed slot neither gives nor takes.
#define UZONE_SLOT_EMPTY 0
#define UZONE_SLOT_CLOSED 1

// A *mark* in the high bits of `top` says that someone has taken the cache. It makes `top`
// negative, which fails an allocation's signed test against `bottom`, and huge, which fails a
// free's unsigned test against `limit`. So a hit needs no test of its own for it.
#define UZONE_TOP_CHECKED_OUT 0xa000000000000000U  // for one miss or drain
#define UZONE_TOP_LENT 0xc000000000000000U         // to a burst, for as long as it likes
#define UZONE_TOP_MARKS 0xe000000000000000U

// The *gate* is how another thread asks for a cache's items: it *raises* the gate, by setting it to
// UZONE_GATE_RECALLED. The owner's allocations fold the gate into the comparisons that they make
// anyway, and so miss from then on. A burst looks at the gate when it ends.
#define UZONE_GATE_OPEN 1
#define UZONE_GATE_RECALLED INT64_MAX

// The slot, and a stack with items in [bottom, top) and room up to limit. With no bucket behind
// it, all three are 0, and it is both empty and full.
struct uzone_internal_hits {
  uint64_t top;
  uint64_t slot;
  uint64_t bottom;
  uint64_t limit;
  uint64_t gate;
  uint64_t out_of_sight;  // items in a second bucket or the cross bucket, for statistics
};

// A branch hint for the slot. Programs mostly allocate and free in runs, and only the first call of
// a run can use the slot.
#define UZONE_IN_SLOT(condition) __builtin_expect_with_probability(!!(condition), 1, 0.25)

UZONE_INLINED void** uzone_internal_place(uint64_t address) { return (void**)(uintptr_t)address; }

// Lets the compiler drop the caller's test for null.
UZONE_INLINED void* uzone_internal_not_null(void* item) {
  if (!item) __builtin_unreachable();
  return item;
}

UZONE_INLINED uint64_t uzone_internal_gate(const struct uzone_internal_hits* hits) {
  return __atomic_load_n(&hits->gate, __ATOMIC_RELAXED);
}

UZONE_INLINED bool uzone_internal_pop(struct uzone_internal_hits* hits, void** item) {
  const uint64_t gate = uzone_internal_gate(hits);
  const uint64_t slot = hits->slot;
  if (UZONE_IN_SLOT(slot > gate)) {
    hits->slot = UZONE_SLOT_EMPTY;
    *item = uzone_internal_not_null(uzone_internal_place(slot));
    return true;
  }
  const uint64_t top = hits->top;
  if (UZONE_UNLIKELY((int64_t)top <= (int64_t)(hits->bottom | gate))) return false;
  hits->top = top - sizeof(void*);
  *item = uzone_internal_not_null(uzone_internal_place(top)[-1]);
  return true;
}

UZONE_INLINED bool uzone_internal_push(struct uzone_internal_hits* hits, void* item) {
  if (UZONE_IN_SLOT(hits->slot == UZONE_SLOT_EMPTY)) {
    hits->slot = (uintptr_t)item;
    return true;
  }
  const uint64_t top = hits->top;
  if (UZONE_UNLIKELY(top >= hits->limit)) return false;
  *uzone_internal_place(top) = item;
  hits->top = top + sizeof(void*);
  return true;
}

// Bulk calls hit in the stack alone.

UZONE_INLINED bool uzone_internal_pop_bulk(struct uzone_internal_hits* hits, void** out,
                                           size_t count) {
  const uint64_t top = hits->top - count * sizeof(void*);
  const uint64_t floor = hits->bottom | (uzone_internal_gate(hits) - UZONE_GATE_OPEN);
  if (UZONE_UNLIKELY((int64_t)top < (int64_t)floor)) return false;
  hits->top = top;
  uzone_internal_copy(out, uzone_internal_place(top), count);
  return true;
}

UZONE_INLINED bool uzone_internal_push_bulk(struct uzone_internal_hits* hits, void* const* items,
                                            size_t count) {
  const uint64_t top = hits->top;
  if (UZONE_UNLIKELY(top + count * sizeof(void*) > hits->limit)) return false;
  hits->top = top + count * sizeof(void*);
  uzone_internal_copy(uzone_internal_place(top), items, count);
  return true;
}

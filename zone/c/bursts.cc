// The C calls on a burst: those of uzone::Burst, on a struct that the caller holds.
#include <uzone/zone/c/handles.h>
// This must come after the declarations above.
#include <uzone/burst_fields.h>
#include <uzone/zone/lender.h>

#include <cstdio>
#include <cstdlib>

namespace {

using uzone::internal::Access;
using uzone::internal::call_options;
using uzone::internal::Lender;
using uzone::internal::or_enomem;

// A working copy of the cache that a burst has borrowed. It is written back when the call ends.
class Loan : public uzone_internal_loan {
 public:
  explicit Loan(uzone_burst* burst) : burst_(burst) { uzone_internal_read_burst(this, burst); }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { uzone_internal_write_burst(burst_, this); }

 private:
  uzone_burst* const burst_;
};

Lender& lender_of(const uzone_burst* burst) {
  if (burst->internal_lender == nullptr) {
    std::fputs("uzone: a burst was used after its end\n", stderr);
    std::abort();
  }
  return *static_cast<Lender*>(burst->internal_lender);
}

void count_bursts([[maybe_unused]] Lender& lender, [[maybe_unused]] int change) {
#ifdef UZONE_CHECKED
  lender.count_bursts(change);
#endif
}

void begin(uzone_burst* burst, Lender* lender, const uzone_internal_loan& loan) {
  count_bursts(*lender, 1);
  uzone_internal_write_burst(burst, &loan);
  burst->internal_lender = lender;
}

[[gnu::noinline]] void free_slow(uzone_burst* burst, std::span<void* const> items, void* arg) {
  Loan loan(burst);
  lender_of(burst).free_for(loan, items, arg);
}

// Tries a hit. A hit changes only the top and the slot, so only those are written back.
template <class Hit>
[[gnu::always_inline]] inline bool hits(uzone_burst* burst, Hit hit) {
  uzone_internal_loan loan;
  uzone_internal_read_burst(&loan, burst);
  if (!hit(&loan)) return false;
  burst->internal_top = loan.top;
  burst->internal_slot = loan.slot;
  return true;
}

}  // namespace

uzone_internal_hits uzone_internal_ended = {};

void uzone_burst_begin(uzone_burst* burst, uzone_zone* zone) {
  Lender* const lender = Access::lender_of(zone->zone);
  uzone_internal_loan loan;
  if (!uzone_internal_borrow_cpu(&loan, Access::door_of(zone->zone))) lender->lend(loan);
  begin(burst, lender, loan);
}

void uzone_burst_begin_cache(uzone_burst* burst, uzone_cache* cache) {
  Lender* const lender = Access::lender_of(cache->cache);
  uzone_internal_loan loan;
  lender->lend(loan);
  begin(burst, lender, loan);
}

void uzone_burst_end(uzone_burst* burst) {
  if (burst->internal_lender == nullptr) return;
  count_bursts(lender_of(burst), -1);
  uzone_internal_burst_end(burst);
}

void* uzone_burst_alloc(uzone_burst* burst) {
  void* item = nullptr;
  if (hits(burst, [&](auto* loan) { return uzone_internal_loan_pop(loan, &item); })) return item;
  return uzone_burst_alloc_ex(burst, 0, 0, nullptr);
}

void uzone_burst_free(uzone_burst* burst, void* item) {
  if (item == nullptr) return;
  if (hits(burst, [&](auto* loan) { return uzone_internal_loan_push(loan, item); })) return;
  uzone_burst_free_ex(burst, item, nullptr);
}

bool uzone_burst_alloc_bulk(uzone_burst* burst, void** items, size_t count) {
  return hits(burst,
              [&](auto* loan) { return uzone_internal_loan_pop_bulk(loan, items, count); }) ||
         uzone_burst_alloc_bulk_ex(burst, items, count, 0, 0, nullptr);
}

void uzone_burst_free_bulk(uzone_burst* burst, void* const* items, size_t count) {
  if (hits(burst, [&](auto* loan) { return uzone_internal_loan_push_bulk(loan, items, count); }))
    return;
  free_slow(burst, {items, count}, nullptr);
}

void* uzone_burst_alloc_ex(uzone_burst* burst, unsigned flags, int64_t wait_ns, void* arg) {
  void* item = nullptr;
  return uzone_burst_alloc_bulk_ex(burst, &item, 1, flags, wait_ns, arg) ? item : nullptr;
}

bool uzone_burst_alloc_bulk_ex(uzone_burst* burst, void** items, size_t count, unsigned flags,
                               int64_t wait_ns, void* arg) {
  Loan loan(burst);
  return or_enomem(
      lender_of(burst).alloc_for(loan, {items, count}, call_options(flags, wait_ns, arg)));
}

void uzone_burst_free_ex(uzone_burst* burst, void* item, void* arg) {
  if (item != nullptr) free_slow(burst, {&item, 1}, arg);
}

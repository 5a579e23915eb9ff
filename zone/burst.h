// A Burst borrows a cache for one scope, such as one turn of a poll loop. While it does, the slot
// and the fill level are local variables, and a hit is a few instructions on registers.
//
//   for (;;) {
//     uzone::Burst burst(zone);
//     ... burst.alloc() ... burst.free(item) ...
//   }
//
// While a Burst is open, the thread may still do anything: open another Burst, call the zone,
// migrate or sleep. No other thread ever waits for a Burst, and a zone that runs out takes back the
// free items in the borrowed cache too.
#pragma once

#include <uzone/percpu/loan.h>
#include <uzone/zone/lender.h>
#include <uzone/zone/zone.h>

#include <span>

namespace uzone {
inline namespace UZONE_BUILD {

// A Burst is for one thread at a time, and must end before its Zone or Cache is destroyed. It is
// fastest as a local variable that is passed only to inlined functions.
class Burst {
 public:
  // Borrows the current CPU's cache. If that is taken, calls go to the zone until a cache is free.
  [[nodiscard, gnu::always_inline]] explicit Burst(Zone& zone) noexcept : lender_(zone.lender_) {
    begin(uzone_internal_borrow_cpu(&loan_, &zone.doors_.any));
  }
  [[nodiscard, gnu::always_inline]] explicit Burst(Cache& cache) noexcept : lender_(cache.lender_) {
    begin(uzone_internal_borrow_owned(&loan_, &cache.hits_));
  }
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;

  [[gnu::always_inline]] ~Burst() {
    uzone_internal_repay(&loan_);
#ifdef UZONE_CHECKED
    lender_->count_bursts(-1);
#endif
  }

  // These behave as the calls of Zone with the same names.

  [[gnu::always_inline]] void* alloc() noexcept {
    void* item;
    if (uzone_internal_loan_pop(&loan_, &item)) [[likely]] {
      return item;
    }
    return alloc({});
  }

  [[gnu::always_inline]] void free(void* item) noexcept {
    if (UZONE_UNLIKELY(item == nullptr) || uzone_internal_loan_push(&loan_, item)) [[likely]] {
      return;
    }
    free(item, nullptr);
  }

  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> out) noexcept {
    if (uzone_internal_loan_pop_bulk(&loan_, out.data(), out.size())) [[likely]] {
      return true;
    }
    return alloc_bulk(out, {});
  }

  [[gnu::always_inline]] void free_bulk(std::span<void* const> items) noexcept {
    if (uzone_internal_loan_push_bulk(&loan_, items.data(), items.size())) [[likely]] {
      return;
    }
    free_slow(items, nullptr);
  }

  template <class Reset>
  [[gnu::always_inline]] bool alloc_bulk_with(std::span<void*> out, Reset reset) {
    if (!alloc_bulk(out)) return false;
    internal::reset_each(out, reset);
    return true;
  }

  // These return the cache before the call, and borrow it again afterwards.

  [[gnu::always_inline]] void* alloc(const AllocOptions& options) noexcept {
    void* item;
    return alloc_bulk({&item, 1}, options) ? item : nullptr;
  }

  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> out,
                                         const AllocOptions& options) noexcept {
    uzone_internal_loan spilled;
    uzone_internal_copy_loan(&spilled, &loan_);
    const bool served = lender_->alloc_for(spilled, out, options);
    uzone_internal_copy_loan(&loan_, &spilled);
    return served;
  }

  [[gnu::always_inline]] void free(void* item, void* dtor_arg) noexcept {
    if (item != nullptr) free_slow({&item, 1}, dtor_arg);
  }

 private:
  [[gnu::always_inline]] void begin(bool borrowed) noexcept {
#ifdef UZONE_CHECKED
    lender_->count_bursts(1);
#endif
    if (borrowed) [[likely]] {
      return;
    }
    uzone_internal_loan spilled;
    lender_->lend(spilled);
    uzone_internal_copy_loan(&loan_, &spilled);
  }

  [[gnu::always_inline]] void free_slow(std::span<void* const> items, void* arg) noexcept {
    uzone_internal_loan spilled;
    uzone_internal_copy_loan(&spilled, &loan_);
    lender_->free_for(spilled, items, arg);
    uzone_internal_copy_loan(&loan_, &spilled);
  }

  uzone_internal_loan loan_;
  internal::Lender* const lender_;
};

}  // namespace UZONE_BUILD
}  // namespace uzone

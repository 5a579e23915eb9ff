// The out-of-line half of a Burst. The Zone or Cache that a Burst is opened on is its *lender*, and
// the cache that it has borrowed is its *loan* (see percpu/loan.h).
#pragma once

#include <uzone/percpu/loan.h>
#include <uzone/zone/options.h>

#include <span>

namespace uzone::internal {

// On a miss, the burst returns its loan, makes an ordinary call and borrows again. So the code that
// handles misses needs to know nothing of bursts.
class Lender {
 public:
  virtual bool alloc(std::span<void*> out, const AllocOptions& call) = 0;
  virtual void free(std::span<void* const> items, void* arg) = 0;

  // Puts a cache in `loan`. If none can be had, the loan is left empty, and its calls all miss.
  void lend(uzone_internal_loan& loan) noexcept;
  // Counts the open bursts, so that the checked build can report one that outlives its lender.
  virtual void count_bursts(int change) noexcept = 0;

  bool alloc_for(uzone_internal_loan& loan, std::span<void*> out,
                 const AllocOptions& call) noexcept;
  void free_for(uzone_internal_loan& loan, std::span<void* const> items, void* arg) noexcept;

 protected:
  ~Lender() = default;

 private:
  virtual void do_lend(uzone_internal_loan& loan) noexcept = 0;
};

}  // namespace uzone::internal

// What a burst calls out of line: the state of the Zone or the Cache that it was opened on.
#pragma once

#include <uzone/percpu/loan.h>
#include <uzone/zone/options.h>

#include <span>

namespace uzone::internal {

// No loan is out during a miss: the burst repays it, makes an ordinary call and borrows again. So
// the code behind a miss knows nothing of bursts.
class Lender {
 public:
  virtual bool alloc(std::span<void*> out, const AllocOptions& call) = 0;
  virtual void free(std::span<void* const> items, void* arg) = 0;

  // Fills `loan` in, with a cache or with nothing.
  void lend(uzone_internal_loan& loan) noexcept;
  // After uzone_internal_repay() has returned false.
  void repaid(uzone_internal_hits& home) noexcept;
  // For the checked build.
  virtual void count_bursts(int change) noexcept = 0;

  bool alloc_for(uzone_internal_loan& loan, std::span<void*> out,
                 const AllocOptions& call) noexcept;
  void free_for(uzone_internal_loan& loan, std::span<void* const> items, void* arg) noexcept;

 protected:
  ~Lender() = default;

 private:
  virtual void do_lend(uzone_internal_loan& loan) noexcept = 0;
  virtual void do_repaid(uzone_internal_hits& home) noexcept = 0;
};

}  // namespace uzone::internal

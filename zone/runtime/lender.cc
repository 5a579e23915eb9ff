#include <uzone/zone/lender.h>

namespace uzone::internal {

void Lender::lend(uzone_internal_loan& loan) noexcept { do_lend(loan); }

void Lender::repaid(uzone_internal_hits& home) noexcept { do_repaid(home); }

bool Lender::alloc_for(uzone_internal_loan& loan, std::span<void*> out,
                       const AllocOptions& call) noexcept {
  if (!uzone_internal_repay(&loan)) repaid(*loan.home);
  const bool served = alloc(out, call);
  // After a failure the caches are stopped, as a rule. The next call borrows again.
  served ? lend(loan) : uzone_internal_hold_nothing(&loan);
  return served;
}

void Lender::free_for(uzone_internal_loan& loan, std::span<void* const> items, void* arg) noexcept {
  if (!uzone_internal_repay(&loan)) repaid(*loan.home);
  free(items, arg);
  lend(loan);
}

}  // namespace uzone::internal

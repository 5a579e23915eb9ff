#include <uzone/zone/lender.h>

#include <uzone/percpu/cpu_fronts.h>

namespace uzone::internal {

void Lender::lend(uzone_internal_loan& loan) noexcept { do_lend(loan); }

bool Lender::alloc_for(uzone_internal_loan& loan, std::span<void*> out,
                       const AllocOptions& call) noexcept {
  uzone_internal_repay(&loan);
  const bool served = alloc(out, call);
  // After a failure the caches are stopped, as a rule. The next call borrows again.
  served ? lend(loan) : CpuFronts::lend_nothing(loan);
  return served;
}

void Lender::free_for(uzone_internal_loan& loan, std::span<void* const> items, void* arg) noexcept {
  uzone_internal_repay(&loan);
  free(items, arg);
  lend(loan);
}

}  // namespace uzone::internal

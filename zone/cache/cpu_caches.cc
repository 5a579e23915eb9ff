#include <uzone/zone/cache/cpu_caches.h>

#include <uzone/zone/cache/miss.h>

#include <new>
#include <utility>

namespace uzone::internal {

CpuCaches::CpuCaches(Backend* backend, const PolicyInfo& policy, const Topology& topology)
    : backend_(backend), policy_(policy), topology_(topology), policies_(fronts_.all().size()) {
  for (CpuFront& cpu : fronts_.all()) cpu.front.shard = topology.group_of(fronts_.number_of(cpu));
}

Policy* CpuCaches::policy_of(const CpuFronts::Lease& cpu) {
  if (!cpu) return nullptr;
  std::unique_ptr<Policy>& own = policies_[fronts_.number_of(*cpu)];
  try {
    if (own == nullptr) own = policy_.make_policy();
    return own.get();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

bool CpuCaches::alloc(std::span<void*> out) {
  if (backend_->is_exhausted()) return false;
  CpuFronts::Lease cpu = fronts_.check_out();
  Policy* const policy = policy_of(cpu);
  if (policy != nullptr && Miss(*backend_, cpu->front).alloc(*policy, out)) return true;
  cpu.reset();
  return policy != nullptr ? backend_->recover_and_alloc({.out = out, .shard = shard()})
                           : backend_->alloc_uncached(out, false, shard());
}

void CpuCaches::free(std::span<void* const> items) {
  CpuFronts::Lease cpu = fronts_.check_out();
  if (Policy* const policy = policy_of(cpu))
    return Miss(*backend_, cpu->front).free(*policy, items);
  cpu.reset();
  backend_->free_uncached(items, shard());
}

void CpuCaches::flush() {
  if (const CpuFronts::Lease cpu = fronts_.check_out()) Miss(*backend_, cpu->front).close();
}

bool CpuCaches::stop_and_drain() {
  UZONE_ASSERT(backend_->is_draining());
  fronts_.stop();
  is_any_lent_ = false;
  for (CpuFront& cpu : fronts_.all()) {
    if (drain(cpu)) continue;
    recall(cpu.hits);
    is_any_lent_ = true;
  }
  return is_any_lent_;
}

bool CpuCaches::drain_lent() {
  UZONE_ASSERT(backend_->is_draining());
  if (!std::exchange(is_any_lent_, false)) return false;
  for (CpuFront& cpu : fronts_.all()) {
    if (drain(cpu)) continue;
    Miss(*backend_, cpu.front).drain_recalled(cpu.hits);
    is_any_lent_ = true;
  }
  return is_any_lent_;
}

void CpuCaches::drain_idle() {
  fronts_.stop_idle();
  for (CpuFront& cpu : fronts_.all()) {
    if (drain(cpu)) continue;
    // In a forked child, a burst of a thread that is gone.
    recall(cpu.hits);
    Miss(*backend_, cpu.front).drain_recalled(cpu.hits);
  }
}

bool CpuCaches::drain(CpuFront& cpu) {
  const CpuFronts::Lease lease = fronts_.seize(cpu);
  if (lease) Miss(*backend_, cpu.front).close();
  return lease || !fronts_.is_fenced(cpu) || !cpu.front.is_open();
}

}  // namespace uzone::internal

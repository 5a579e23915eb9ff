#include <uzone/zone/cache/cpu_caches.h>

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

CpuCaches::CpuCaches(Backend* backend, const PolicyInfo& policy, const Topology& topology)
    : backend_(backend), topology_(topology), policies_(fronts_.all().size()) {
  for (std::unique_ptr<AnyPolicy>& own : policies_) own = policy.make_policy();
  for (CpuFront& cpu : fronts_.all()) cpu.front.shard = topology.group_of(fronts_.number_of(cpu));
}

bool CpuCaches::alloc(std::span<void*> out) {
  if (backend_->is_exhausted()) return false;
  CpuFronts::Lease cpu = fronts_.check_out();
  if (!cpu) return backend_->alloc_uncached(out, false, shard());
  if (policy_of(*cpu).alloc(*backend_, cpu->front, out)) return true;
  cpu.reset();
  return backend_->recover_and_alloc(out, false, shard());
}

void CpuCaches::free(std::span<void* const> items) {
  const CpuFronts::Lease cpu = fronts_.check_out();
  if (!cpu) return backend_->free_uncached(items, shard());
  policy_of(*cpu).free(*backend_, cpu->front, items);
}

void CpuCaches::flush() {
  if (const CpuFronts::Lease cpu = fronts_.check_out()) Miss(*backend_, cpu->front).close();
}

void CpuCaches::stop_and_drain() {
  fronts_.stop();
  drain_all();
}

void CpuCaches::drain_idle() {
  fronts_.stop_idle();
  drain_all();
}

void CpuCaches::drain_all() {
  for (CpuFront& cpu : fronts_.all()) drain(cpu);
}

void CpuCaches::drain(CpuFront& cpu) {
  if (const CpuFronts::Lease lease = fronts_.seize(cpu)) Miss(*backend_, cpu.front).close();
}

void CpuCaches::repaid(uzone_internal_hits& home) {
  if (!CpuFronts::was_recalled(home)) return;
  backend_->between_drains([&] { drain(CpuFronts::owner_of(home)); });
}

}  // namespace uzone::internal

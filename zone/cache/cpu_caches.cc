#include <uzone/zone/cache/cpu_caches.h>

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

bool CpuCaches::alloc(std::span<void*> out) {
  CpuFronts::Lease cpu = fronts_.check_out();
  if (!cpu) return backend_->alloc_uncached(out);
  if (Miss(*backend_, cpu->front).alloc(policy_of(*cpu), out)) return true;
  cpu.reset();
  return backend_->recover_and_alloc(out);
}

void CpuCaches::free(std::span<void* const> items) {
  const CpuFronts::Lease cpu = fronts_.check_out();
  if (!cpu) return backend_->free_uncached(items);
  Miss(*backend_, cpu->front).free(policy_of(*cpu), items);
}

void CpuCaches::stop_and_drain() {
  fronts_.stop();
  for (CpuFront& cpu : fronts_.all()) Miss(*backend_, cpu.front).close();
}

}  // namespace uzone::internal

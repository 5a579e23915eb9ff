// A zone's per-CPU caches, from the first miss on: its policy on checked-out fronts.
#pragma once

#include <uzone/percpu/cpu_fronts.h>
#include <uzone/zone/cache/policy_cache.h>
#include <uzone/zone/depot/backend.h>

#include <memory>
#include <span>
#include <vector>

namespace uzone::internal {

class CpuCaches final : public Drainable {
 public:
  // `backend` need not be constructed yet. Call stop_and_drain() before it is destroyed.
  CpuCaches(Backend* backend, const PolicyInfo& policy);

  CpuFront* for_sequences() const { return fronts_.for_sequences(); }

  // Any call of at least one item.
  bool alloc(std::span<void*> out);
  void free(std::span<void* const> items);
  // Empties this CPU's cache, unless another thread is using it.
  void flush();

  CpuFronts::Lease check_out() { return fronts_.check_out(); }

  size_t sample_size() const { return fronts_.sample_size(backend_->geometry().capacity()); }

  void stop_and_drain() override;
  void restart() override { fronts_.restart(); }

 private:
  AnyPolicy& policy_of(const CpuFront& cpu) { return *policies_[fronts_.number_of(cpu)]; }

  Backend* const backend_;
  CpuFronts fronts_;
  std::vector<std::unique_ptr<AnyPolicy>> policies_;  // each belongs to whoever has its front
};

}  // namespace uzone::internal

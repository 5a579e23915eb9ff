// A zone's per-CPU caches, from the first miss on: the default policy on checked-out fronts.
#pragma once

#include <uzone/percpu/cpu_fronts.h>
#include <uzone/zone/cache/policies/adaptive.h>
#include <uzone/zone/depot/backend.h>

#include <span>
#include <vector>

namespace uzone::internal {

class CpuCaches final : public Drainable {
 public:
  // `backend` need not be constructed yet. Call stop_and_drain() before it is destroyed.
  explicit CpuCaches(Backend* backend) : backend_(backend), policies_(fronts_.all().size()) {}

  CpuFront* for_sequences() const { return fronts_.for_sequences(); }

  // Any call of at least one item.
  bool alloc(std::span<void*> out);
  void free(std::span<void* const> items);

  CpuFronts::Lease check_out() { return fronts_.check_out(); }

  size_t sample_size() const { return fronts_.sample_size(backend_->geometry().capacity()); }

  void stop_and_drain() override;
  void restart() override { fronts_.restart(); }

 private:
  struct alignas(64) CpuPolicy : Adaptive {};

  Adaptive& policy_of(const CpuFront& cpu) { return policies_[fronts_.number_of(cpu)]; }

  Backend* const backend_;
  CpuFronts fronts_;
  std::vector<CpuPolicy> policies_;
};

}  // namespace uzone::internal

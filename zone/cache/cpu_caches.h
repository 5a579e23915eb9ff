// A zone's per-CPU caches, from the first miss on: its policy on checked-out fronts.
#pragma once

#include <uzone/percpu/cpu_fronts.h>
#include <uzone/percpu/topology.h>
#include <uzone/zone/cache/policy_cache.h>
#include <uzone/zone/depot/backend.h>

#include <memory>
#include <span>
#include <vector>

namespace uzone::internal {

class CpuCaches {
 public:
  // `backend` need not be constructed yet. Call drain_idle() before it is destroyed.
  // Its depot has a shard for each group of `topology`, which outlives this.
  CpuCaches(Backend* backend, const PolicyInfo& policy, const Topology& topology);

  size_t shard() const { return topology_.group_here(); }

  void connect(void*& door) { fronts_.connect(door); }
  void disconnect(void*& door) { fronts_.disconnect(door); }

  // The hits that inlined code would have made, but for its doors being shut. Single ones pass the
  // slot by.
  [[gnu::always_inline]] bool hit_alloc(std::span<void*> out) {
    void* const* const door = fronts_.own_door();
    return out.size() == 1 ? uzone_internal_rseq_pop(door, out.data())
                           : uzone_internal_rseq_pop_bulk(door, out.data(), out.size());
  }
  [[gnu::always_inline]] bool hit_free(std::span<void* const> items) {
    void* const* const door = fronts_.own_door();
    return items.size() == 1 ? uzone_internal_rseq_push(door, items[0])
                             : uzone_internal_rseq_push_bulk(door, items.data(), items.size());
  }

  // Any call of at least one item.
  bool alloc(std::span<void*> out);
  void free(std::span<void* const> items);
  // Empties this CPU's cache, unless another thread is using it.
  void flush();

  CpuFronts::Lease check_out() { return fronts_.check_out(); }
  bool lend(uzone_internal_loan& loan) { return fronts_.lend(loan); }
  // A loan has gone back to `home` and found its gate raised. Empties it if the fronts are stopped.
  void repaid(uzone_internal_hits& home);

  size_t sample_size() const { return fronts_.sample_size(backend_->geometry().capacity()); }

  // As in Drainable. A cache that is lent is emptied when it comes back.
  void stop_and_drain();
  // For the zone's destruction.
  void drain_idle();
  void restart() { fronts_.restart(); }

 private:
  void drain_all();
  void drain(CpuFront& cpu);
  AnyPolicy& policy_of(const CpuFront& cpu) { return *policies_[fronts_.number_of(cpu)]; }

  Backend* const backend_;
  const Topology& topology_;
  CpuFronts fronts_;
  std::vector<std::unique_ptr<AnyPolicy>> policies_;  // each belongs to whoever has its front
};

}  // namespace uzone::internal

// All of a Zone that is out of line.
#pragma once

#include <uzone/zone/cache/chosen_policy.h>
#include <uzone/zone/cache/cpu_caches.h>
#include <uzone/zone/depot/backend.h>
#include <uzone/zone/options.h>
#include <uzone/zone/runtime/deferred_frees.h>
#include <uzone/zone/runtime/hooks.h>
#include <uzone/zone/runtime/locked_hooks.h>
#include <uzone/zone/runtime/zone_source.h>
#include <uzone/zone/stats.h>

#include <uzone/zone/lender.h>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace uzone::internal {

class ZoneState final : public Lender, private Drainable {
 public:
  // Sets up the doors that the inlined sequences go through, and shuts them when need be.
  ZoneState(const ZoneOptions& options, bool checked, uzone_internal_doors& doors,
            void*& deferred_door);
  ~ZoneState();

  bool alloc(std::span<void*> out, const AllocOptions& call) override {
    return alloc_via(cpus_, out, call);
  }
  void free(std::span<void* const> items, void* arg) override { free_via(cpus_, items, arg); }

  void do_lend(uzone_internal_loan& loan) noexcept override;
  void do_repaid(uzone_internal_hits& home) noexcept override { cpus_.repaid(home); }
  void count_bursts(int change) noexcept override { bursts_.fetch_add(change); }

  // The same through any cache with alloc(span), free(span) and flush().
  template <class Cache>
  bool alloc_via(Cache& cache, std::span<void*> out, const AllocOptions& call);
  template <class Cache>
  void free_via(Cache& cache, std::span<void* const> items, void* arg);

  void* try_alloc();
  bool try_free(void* item);

  bool free_rcu(void* item) { return deferred_->add(item); }
  void barrier() { deferred_->barrier(); }

  bool prealloc(size_t items);
  void set_limit(size_t limit);
  void reclaim(Reclaim how);
  ZoneStats stats() const;

  // Owned caches announce themselves, to be counted and recalled.
  void attach(uzone_internal_hits& cache);
  void detach(uzone_internal_hits& cache);

  Backend& backend() { return backend_; }
  const PolicyInfo& policy() const { return *policy_.info; }
  bool works_on_every_call() const { return hooks_.on_every_call(); }
  Checks* checks() { return hooks_.checks(); }

 private:
  void stop_and_drain() override;
  void restart() override { cpus_.restart(); }

  // Sets policy_ too.
  ZoneOptions own_options(const ZoneOptions& options, bool checked);
  template <class Cache>
  [[gnu::noinline]] bool alloc_with_hooks(Cache& cache, std::span<void*> out,
                                          const AllocOptions& call);
  template <class Cache>
  [[gnu::noinline]] void free_with_hooks(Cache& cache, std::span<void* const> items, void* arg);
  // After the cache and the depot have refused: tries the reserve and sleep, or counts a failure.
  template <class Cache>
  [[gnu::noinline]] bool alloc_harder(Cache& cache, std::span<void*> out, const AllocOptions& call);
  bool alloc_from_depot(std::span<void*> out, const AllocOptions& call);
  bool fail(size_t items);
  bool at_limit(size_t items) const;

  const std::string name_;
  ChosenPolicy policy_;
  const ZoneOptions options_;
  const std::shared_ptr<Keg> keg_;
  Hooks hooks_;
  const bool has_locked_hooks_;  // that run while the depot imports or releases
  const bool is_plain_;          // it has none of those, and no work on every call
  ZoneSource source_;
  CpuCaches cpus_;
  Backend backend_;
  std::optional<DeferredFrees> deferred_;  // it goes first

  std::atomic<uint64_t> failures_ = 0;
  std::atomic<uint64_t> sleeps_ = 0;
  mutable std::mutex owned_mutex_;
  std::vector<uzone_internal_hits*> owned_;
  std::atomic<int> bursts_ = 0;  // that are open on the CPUs, in the checked build
};

template <class Cache>
bool ZoneState::alloc_via(Cache& cache, std::span<void*> out, const AllocOptions& call) {
  if (out.empty()) return true;
  if (!is_plain_ || call.zero) return alloc_with_hooks(cache, out, call);
  return cache.alloc(out) || alloc_harder(cache, out, call);
}

template <class Cache>
bool ZoneState::alloc_with_hooks(Cache& cache, std::span<void*> out, const AllocOptions& call) {
  if (checks() != nullptr && checks()->next_call_fails()) return fail(out.size());
  {
    const LockedHooks stretch(has_locked_hooks_);
    if (!cache.alloc(out) && !alloc_harder(cache, out, call)) return false;
  }
  if ((!hooks_.on_every_call() && !call.zero) || hooks_.hand_out(out, call)) return true;
  const LockedHooks stretch(has_locked_hooks_);
  cache.free(out);
  return fail(out.size());
}

// Without recovery nothing else would fetch what this caller's own cache holds. Under a policy with
// two buckets, that includes all that the failed bulk itself has gathered.
template <class Cache>
bool ZoneState::alloc_harder(Cache& cache, std::span<void*> out, const AllocOptions& call) {
  if (!backend_.recovers() && (call.use_reserve || call.wait.count() > 0)) cache.flush();
  return alloc_from_depot(out, call);
}

template <class Cache>
void ZoneState::free_via(Cache& cache, std::span<void* const> items, void* arg) {
  if (items.empty()) return;
  if (!is_plain_) return free_with_hooks(cache, items, arg);
  cache.free(items);
}

template <class Cache>
void ZoneState::free_with_hooks(Cache& cache, std::span<void* const> items, void* arg) {
  if (hooks_.on_every_call()) hooks_.take_back(items, arg);
  const LockedHooks stretch(has_locked_hooks_);
  cache.free(items);
}

}  // namespace uzone::internal

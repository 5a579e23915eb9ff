// All of a Zone that is out of line.
#pragma once

#include <uzone/zone/cache/chosen_policy.h>
#include <uzone/zone/cache/cpu_caches.h>
#include <uzone/zone/depot/backend.h>
#include <uzone/zone/options.h>
#include <uzone/zone/runtime/deferred_frees.h>
#include <uzone/zone/runtime/hooks.h>
#include <uzone/zone/runtime/zone_source.h>
#include <uzone/zone/stats.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace uzone::internal {

class ZoneState {
 public:
  ZoneState(const ZoneOptions& options, bool checked);
  ~ZoneState();

  // What the inlined sequences run on.
  CpuFront* inline_fronts() const;
  CpuFront* inline_deferred_fronts() const;

  bool alloc(std::span<void*> out, const AllocOptions& call) { return alloc_via(cpus_, out, call); }
  void free(std::span<void* const> items, void* arg) { free_via(cpus_, items, arg); }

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

  // Owned caches announce themselves, to be counted.
  void attach(const Front& front);
  void detach(const Front& front);

  Backend& backend() { return backend_; }
  const PolicyInfo& policy() const { return *policy_.info; }
  bool works_on_every_call() const { return hooks_.on_every_call(); }
  Checks* checks() { return hooks_.checks(); }

 private:
  // Sets policy_ too.
  ZoneOptions own_options(const ZoneOptions& options, bool checked);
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
  ZoneSource source_;
  CpuCaches cpus_;
  Backend backend_;
  std::optional<DeferredFrees> deferred_;  // it goes first

  std::atomic<uint64_t> failures_ = 0;
  std::atomic<uint64_t> sleeps_ = 0;
  mutable std::mutex owned_mutex_;
  std::vector<const Front*> owned_;
};

template <class Cache>
bool ZoneState::alloc_via(Cache& cache, std::span<void*> out, const AllocOptions& call) {
  if (out.empty()) return true;
  if (!hooks_.on_every_call() && !call.zero) [[likely]] {
    return cache.alloc(out) || alloc_harder(cache, out, call);
  }
  if (checks() != nullptr && checks()->next_call_fails()) return fail(out.size());
  if (!cache.alloc(out) && !alloc_harder(cache, out, call)) return false;
  if (hooks_.hand_out(out, call)) return true;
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
  if (hooks_.on_every_call()) hooks_.take_back(items, arg);
  cache.free(items);
}

}  // namespace uzone::internal

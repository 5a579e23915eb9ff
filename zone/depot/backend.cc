#include <uzone/zone/depot/backend.h>

#include <algorithm>

namespace uzone::internal {
namespace {

// Nobody signals when the system, or another zone on the same keg, has memory again.
constexpr std::chrono::nanoseconds kImportRetry = std::chrono::milliseconds(10);

}  // namespace

Backend::Backend(const BackendOptions& options, ItemSource& source, Drainable* caches)
    : depot_(source, options.geometry.bucket_items, options.depot, options.limit, options.reserve,
             options.recover),
      geometry_(options.geometry),
      recover_(options.recover),
      caches_(caches) {
  if (geometry_.shape.slot == SlotKind::global) global_.slot.open();
}

Backend::~Backend() { close_global_slot(); }

bool Backend::alloc_uncached(std::span<void*> out, bool use_reserve) {
  const uint64_t drained = drained_.load();
  if (depot_.take({.out = out, .use_reserve = use_reserve})) {
    resume_if_plenty();
    return true;
  }
  // If the caches were empty all along, the refusal stands. This is what makes failing cheap.
  if (drained != 0 && drained == drained_.load()) return false;
  return recover_and_alloc(out, use_reserve);
}

void Backend::free_uncached(std::span<void* const> items) {
  depot_.put(items);
  resume_if_plenty();
}

bool Backend::recover_and_alloc(std::span<void*> out, bool use_reserve) {
  if (!recover_ || !depot_.within_limit(out.size(), use_reserve)) return false;
  const std::lock_guard lock(recovery_mutex_);
  if (!is_short()) {
    short_.store(true);
    const size_t before = depot_.counts().in_depot;
    stop_and_drain();
    recovered_ += std::max(before, depot_.counts().in_depot) - before;
    drained_.store(++recoveries_);
  }
  return depot_.take({.out = out, .use_reserve = use_reserve});
}

bool Backend::alloc_waiting(std::span<void*> out, std::chrono::nanoseconds timeout,
                            bool use_reserve) {
  const auto start = std::chrono::steady_clock::now();
  Wakeup& wakeup = depot_.wakeup();
  wakeup.enter();
  bool served = false;
  while (depot_.within_limit(out.size(), use_reserve)) {
    const uint32_t ticket = wakeup.ticket();
    // Under the mutex, so that a restart either comes first and is undone, or sees the sleeper.
    served = recover_ ? recover_and_alloc(out, use_reserve)
                      : depot_.take({.out = out, .use_reserve = use_reserve});
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (served || waited >= timeout) break;
    const auto left = timeout - waited;
    wakeup.sleep(ticket, depot_.import_failed() ? std::min(left, kImportRetry) : left);
  }
  wakeup.leave();
  return served;
}

void Backend::drain_caches() {
  const std::lock_guard lock(recovery_mutex_);
  if (is_short()) return;
  stop_and_drain();
  restart();
}

// Every call on a stopped cache comes here, so a chance that is missed soon comes again.
void Backend::resume_if_plenty() {
  if (!is_short() || !depot_.has_plenty(geometry_.capacity())) return;
  const std::unique_lock lock(recovery_mutex_, std::try_to_lock);
  // A sleeper would not hear of items freed into a cache.
  if (!lock || !is_short() || depot_.wakeup().has_sleepers()) return;
  // The limit may have been lowered since the first look, by a thread that found the zone short.
  if (!depot_.has_plenty(geometry_.capacity())) return;
  drained_.store(0);
  short_.store(false);
  restart();
}

void Backend::stop_and_drain() {
  close_global_slot();
  if (caches_ != nullptr) caches_->stop_and_drain();
}

void Backend::restart() {
  if (geometry_.shape.slot == SlotKind::global) {
    const std::lock_guard lock(global_.lock);
    global_.slot.open();
  }
  if (caches_ != nullptr) caches_->restart();
}

void Backend::close_global_slot() {
  void* item = nullptr;
  {
    const std::lock_guard lock(global_.lock);
    global_.slot.pop(item);
    global_.slot.close();
  }
  if (item != nullptr) depot_.put({&item, 1});
}

}  // namespace uzone::internal

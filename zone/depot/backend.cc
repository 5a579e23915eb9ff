#include <uzone/zone/depot/backend.h>

#include <algorithm>

namespace uzone::internal {
namespace {

// Nothing wakes a sleeper when the system, or another zone on the same keg, has memory again. So it
// retries a failed import this often.
constexpr std::chrono::nanoseconds kImportRetry = std::chrono::milliseconds(10);
// Callers that do not sleep retry it once in this many calls.
constexpr size_t kCallsPerImportRetry = 128;

// A drain costs about as much as this many calls at the depot, for each cache and for the fence.
constexpr size_t kCallsPerDrainedCache = 64;
// With this many items free, restart the caches at once: the next drain is far off.
constexpr size_t kPlenty = 1024;

}  // namespace

Backend::Backend(const BackendOptions& options, ItemSource& source, Drainable* caches)
    : depot_(source, options.geometry.bucket_items, options.depot, options.limit, options.reserve,
             options.recover, options.shards),
      geometry_(options.geometry),
      recover_(options.recover),
      caches_(caches) {
  if (geometry_.shape.slot == SlotKind::global) global_.slot.open();
}

Backend::~Backend() { close_global_slot(); }

bool Backend::alloc_uncached(std::span<void*> out, bool use_reserve, size_t shard) {
  const uint64_t drained = drained_.load();
  retry_source_if_due();
  if (depot_.take({.out = out, .use_reserve = use_reserve, .shard = shard})) {
    resume_if_due();
    return true;
  }
  // If the caches were empty all along, the refusal stands. This is what makes failing cheap.
  if (drained != 0 && drained == drained_.load()) return false;
  return recover_and_alloc(out, use_reserve, shard);
}

void Backend::free_uncached(std::span<void* const> items, size_t shard) {
  depot_.put(items, shard);
  resume_if_due();
}

bool Backend::recover_and_alloc(std::span<void*> out, bool use_reserve, size_t shard) {
  if (!recover_ || !depot_.within_limit(out.size(), use_reserve)) return false;
  const std::lock_guard lock(recovery_mutex_);
  if (!is_short()) {
    short_.store(true);
    open_at_recovery_.store(open_caches_.load(std::memory_order_relaxed),
                            std::memory_order_relaxed);
    served_while_short_.store(0, std::memory_order_relaxed);
    const size_t before = depot_.counts().in_depot;
    stop_and_drain();
    recovered_ += std::max(before, depot_.counts().in_depot) - before;
    drained_.store(++recoveries_);
  }
  return depot_.take({.out = out, .use_reserve = use_reserve, .shard = shard});
}

bool Backend::alloc_waiting(std::span<void*> out, std::chrono::nanoseconds timeout,
                            bool use_reserve, void (*before_sleep)(), size_t shard) {
  const auto start = std::chrono::steady_clock::now();
  bool served = false;
  for (Sleepers::Sleeper sleeper(depot_.sleepers(), out.size(), use_reserve);
       depot_.within_limit(out.size(), use_reserve); sleeper.rearm()) {
    // recover_and_alloc() takes recovery_mutex_. So a concurrent restart of the caches either comes
    // first, and is undone here, or sees this sleeper and does not happen.
    served = recover_ ? recover_and_alloc(out, use_reserve, shard)
                      : depot_.take({.out = out, .use_reserve = use_reserve, .shard = shard});
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (served || waited >= timeout) break;
    const bool polls = depot_.import_failed();
    sleeper.set_polling(polls);
    depot_.wake_sleepers();
    if (before_sleep != nullptr) before_sleep();
    sleeper.sleep(polls ? std::min(timeout - waited, kImportRetry) : timeout - waited);
  }
  depot_.wake_sleepers();
  return served;
}

void Backend::drain_caches() {
  const std::lock_guard lock(recovery_mutex_);
  if (is_short()) return;
  stop_and_drain();
  restart();
}

// How many caches share the free items. Those that were open at the last recovery count too, since
// they are likely to open again.
size_t Backend::sharers() const {
  return std::max({open_caches_.load(std::memory_order_relaxed),
                   open_at_recovery_.load(std::memory_order_relaxed), size_t{1}});
}

// A cache that refills takes only its share, and leaves the rest in the depot. So under a steady
// load no other cache is refused.
size_t Backend::share(size_t held) {
  const size_t capacity = geometry_.own_capacity();
  if (!is_tight()) return capacity;
  const size_t share = (depot_.guess_available() + held) / sharers();
  if (share < capacity) return share;
  tight_.store(false, std::memory_order_relaxed);
  return capacity;
}

void Backend::retry_source_if_due() {
  if (!depot_.import_failed()) return;
  const size_t calls = calls_with_failed_source_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (calls % kCallsPerImportRetry == 0) depot_.retry_source();
}

// Restarts the caches of a short zone, if it is time. Every call on a stopped cache comes here, so
// giving up early is safe: the next call tries again.
void Backend::resume_if_due() {
  // Keep the caches stopped while a thread sleeps: an item freed into one would not wake it.
  if (!is_short() || depot_.sleepers().any()) return;
  const size_t served = served_while_short_.fetch_add(1, std::memory_order_relaxed) + 1;
  const size_t enough = served >= kCallsPerDrainedCache * (sharers() + 1) ? 2 : kPlenty;
  if (depot_.guess_available() < enough) return;
  const std::unique_lock lock(recovery_mutex_, std::try_to_lock);
  if (!lock || !is_short() || depot_.sleepers().any()) return;
  // Look again under the mutex. Meanwhile set_limit() may have lowered the limit, and relied on the
  // caches being stopped.
  if (depot_.available() < enough) return;
  drained_.store(0);
  tight_.store(true, std::memory_order_relaxed);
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

#include <uzone/zone/depot/depot.h>

#include <algorithm>
#include <array>

namespace uzone::internal {
namespace {

constexpr size_t kUnlimited = SIZE_MAX / 4;  // leaves room for sums
constexpr size_t kBatch = 256;               // items to or from the source in one call

constexpr size_t minus(size_t a, size_t b) { return a > b ? a - b : 0; }

}  // namespace

Depot::Depot(ItemSource& source, size_t bucket_items, DepotOrder order, size_t limit,
             size_t reserve, bool frugal)
    : store_(bucket_items, order),
      limit_(limit),
      reserve_(reserve),
      frugal_(frugal),
      source_(source) {}

Depot::~Depot() {
  std::array<void*, kBatch> batch;
  while (store_.size() != 0) {
    const std::span items(batch.data(), std::min(kBatch, store_.size()));
    store_.take_oldest(items);
    source_.release(items);
  }
}

size_t Depot::headroom() const {
  const size_t limit = limit_.load(std::memory_order_relaxed);
  return limit == 0 ? kUnlimited : minus(std::min(limit, kUnlimited), imported_);
}

FreeItems Depot::free_items_locked() const {
  const size_t limit = limit_.load(std::memory_order_relaxed);
  return {.in_depot = store_.size(),
          .importable = headroom(),
          .excess = limit == 0 ? 0 : minus(imported_, limit),
          .reserve = reserve_};
}

FreeItems Depot::free_items() const {
  const std::lock_guard lock(lock_);
  return free_items_locked();
}

size_t Depot::in_depot_for(const TakeRequest& request) const {
  return free_items_locked().count(false, request.use_reserve);
}

Depot::Lock Depot::lock_with_room_for(size_t items) {
  Lock lock(lock_);
  // Others may use up spares meanwhile, hence the loop.
  while (const size_t missing = store_.spares_missing_for(items)) {
    lock.unlock();
    Bucket* const made = store_.make_buckets(missing);
    lock.lock();
    if (made == nullptr) break;
    store_.add_spares(made);
  }
  return lock;
}

void Depot::wake_sleepers_slow() {
  sleepers_.wake([this] { return free_items(); });
}

size_t Depot::spare_for(const TakeRequest& request) const {
  if (!frugal_) return request.spare;
  const size_t left = minus(in_depot_for(request) + headroom(), request.out.size());
  return std::clamp(left / 2, request.min_spare, request.spare);
}

void Depot::hand_over(const TakeRequest& request, size_t spare) {
  Stack none;
  store_.take(request.out, spare == 0 ? none : *request.stack, spare);
  objects_moved_ += request.out.size() + spare;
  if (outstanding() > recent_peak_) recent_peak_ = outstanding();
}

bool Depot::take(const TakeRequest& request) {
  {
    const std::lock_guard lock(lock_);
    ++trips_;
    const size_t spare = spare_for(request);
    if (in_depot_for(request) >= request.out.size() + spare) [[likely]] {
      hand_over(request, spare);
      return true;
    }
    const size_t most = free_items_locked().count(true, request.use_reserve);
    if (most < request.out.size() + request.min_spare && !import_failed()) {
      if (most == 0) exhausted_.store(true, std::memory_order_release);
      return false;
    }
  }
  return take_slow(request);
}

bool Depot::take_slow(const TakeRequest& request) {
  const std::lock_guard source_lock(source_mutex_);
  const size_t needed = request.out.size() + request.min_spare;
  const size_t floor = request.use_reserve ? 0 : reserve_;
  // Other threads may take what this one imports, hence the loop.
  for (bool source_has_more = true;;) {
    std::unique_lock lock(lock_);
    const size_t there = in_depot_for(request);
    const size_t wanted = request.out.size() + spare_for(request);
    const size_t importable = source_has_more ? headroom() : 0;
    if (there >= wanted || importable == 0) {
      if (there < needed) {
        lock.unlock();
        return !source_has_more && out_of_buckets_ && take_past_depot(request);
      }
      hand_over(request, std::min(there, wanted) - request.out.size());
      return true;
    }
    if (store_.size() + importable < floor + needed) {
      lock.unlock();
      import_failed_.store(false);
      return false;
    }
    const size_t missing = std::min(floor + wanted - store_.size(), importable);
    lock.unlock();
    source_has_more = import(missing);
  }
}

// With no memory for buckets the depot can hold no more, but the source may still have items.
bool Depot::take_past_depot(const TakeRequest& request) {
  if (request.min_spare != 0) return false;
  const std::span<void*> out = request.out;
  const size_t owed_to_reserve = request.use_reserve ? 0 : minus(reserve_, counts().in_depot);
  const size_t most = std::min(out.size(), minus(headroom(), owed_to_reserve));
  size_t got = 0;
  while (got < most) {
    const size_t count = source_.import(out.subspan(got, std::min(most - got, kBatch)));
    if (count == 0) break;
    got += count;
  }
  std::unique_lock lock(lock_);
  if (in_depot_for(request) < out.size() - got) {
    lock.unlock();
    if (got != 0) source_.release(out.first(got));
    return false;
  }
  imported_ += got;
  objects_moved_ += got;
  hand_over({.out = out.subspan(got)}, 0);
  return true;
}

bool Depot::import(size_t count) {
  std::array<void*, kBatch> batch;
  while (count != 0) {
    const std::span items(batch.data(), source_.import({batch.data(), std::min(count, kBatch)}));
    Lock lock = items.empty() ? Lock(lock_) : lock_with_room_for(items.size());
    const size_t stored = store_.copy_in(items);
    imported_ += stored;
    out_of_buckets_ = stored < items.size();
    const bool failed = items.empty() || out_of_buckets_;
    lock.unlock();
    import_failed_.store(failed);
    if (out_of_buckets_) source_.release(items.subspan(stored));
    if (failed) return false;
    count -= stored;
  }
  return true;
}

void Depot::retry_source() {
  const std::unique_lock source_lock(source_mutex_, std::try_to_lock);
  if (!source_lock) return;
  if (headroom() == 0) import_failed_.store(false);
  if (import_failed()) import(1);
}

void Depot::put(Stack& stack, size_t count, std::span<void* const> items) {
  Lock lock = lock_with_room_for(count + items.size());
  ++trips_;
  objects_moved_ += count + items.size();
  note_more_available();
  if (count != 0 && count == stack.size()) {
    // The bucket has room beyond the stack's limit.
    const size_t riders = std::min(items.size(), store_.bucket_room() - count);
    copy_items(stack.top, items.data(), riders);
    stack.top += riders;
    items = items.subspan(riders);
    count += riders;
  }
  if (store_.exchange(stack, count)) count = 0;
  const std::span<void*> oldest(stack.bottom, count);
  const size_t stored_oldest = store_.copy_in(oldest);
  const size_t stored_items = store_.copy_in(items);
  lock.unlock();

  release_overflow(oldest.subspan(stored_oldest));
  release_overflow(items.subspan(stored_items));
  if (count != 0) stack.top = std::copy(stack.bottom + count, stack.top, stack.bottom);
  wake_sleepers();
}

void Depot::put(std::span<void* const> items) {
  Stack none;
  put(none, 0, items);
}

void Depot::put(Bucket* bucket) {
  {
    const std::lock_guard lock(lock_);
    ++trips_;
    objects_moved_ += bucket->contents().size();
    store_.push(bucket);
    note_more_available();
  }
  wake_sleepers();
}

// A free cannot fail: items for which no bucket can be had go back to the source.
void Depot::release_overflow(std::span<void* const> items) {
  if (items.empty()) return;
  const std::lock_guard source_lock(source_mutex_);
  {
    const std::lock_guard lock(lock_);
    imported_ -= items.size();
    note_more_available();
  }
  source_.release(items);
}

Bucket* Depot::new_bucket() {
  const Lock lock = lock_with_room_for(0);
  return store_.new_bucket();
}

void Depot::recycle(Bucket* bucket) {
  const std::lock_guard lock(lock_);
  store_.recycle(bucket);
}

bool Depot::preallocate(size_t count) {
  const std::lock_guard source_lock(source_mutex_);
  const size_t missing = minus(count, imported_);
  const size_t allowed = std::min(missing, headroom());
  const bool done = import(allowed) && allowed == missing;
  wake_sleepers();
  return done;
}

void Depot::shrink(size_t keep) {
  std::array<void*, kBatch> batch;
  // Counted once, so that threads that go on freeing cannot keep this one here.
  for (size_t left = counts().in_depot; left != 0;) {
    const std::lock_guard source_lock(source_mutex_);
    std::unique_lock lock(lock_);
    const size_t count = std::min({left, kBatch, minus(store_.size(), keep + reserve_)});
    if (count == 0) break;
    store_.take_oldest({batch.data(), count});
    imported_ -= count;
    lock.unlock();
    source_.release({batch.data(), count});
    left -= count;
  }
  std::unique_lock lock(lock_);
  Bucket* spares = store_.detach_spares();
  lock.unlock();
  store_.free_buckets(spares);
}

size_t Depot::age_working_set() {
  const std::lock_guard lock(lock_);
  working_set_ = std::max(minus(recent_peak_, outstanding()), working_set_ / 2);
  earlier_peak_ = std::max(earlier_peak_, recent_peak_);
  recent_peak_ = outstanding();
  return working_set_;
}

void Depot::set_limit(size_t limit) {
  {
    const std::lock_guard source_lock(source_mutex_);
    const std::lock_guard lock(lock_);
    limit_.store(limit, std::memory_order_relaxed);
    note_more_available();
  }
  // Some may now be asking for more than they could ever have.
  sleepers_.wake_all();
}

bool Depot::within_limit(size_t count, bool use_reserve) const {
  const size_t limit = limit_.load(std::memory_order_relaxed);
  return limit == 0 || count <= minus(limit, use_reserve ? 0 : reserve_);
}

DepotCounts Depot::counts() const {
  const std::lock_guard lock(lock_);
  return {.trips = trips_,
          .objects_moved = objects_moved_,
          .outstanding = outstanding(),
          .peak_outstanding = std::max(earlier_peak_, recent_peak_),
          .in_depot = store_.size(),
          .limit = limit_.load(std::memory_order_relaxed)};
}

}  // namespace uzone::internal

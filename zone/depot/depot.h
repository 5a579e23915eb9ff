// A zone's depot: the free items that are in no cache. It imports more from its source, up to the
// zone's limit. Every call is safe from any thread.
//
//   imported = in the depot + outstanding          imported <= limit
//   outstanding = live + in slots + in buckets + awaiting a grace period
//
// Lock order: source_mutex_, the sleepers' mutex, lock_. Items move between the source and the
// depot only under source_mutex_. A refusal is made under it too, unless the limit alone accounts
// for it: so none is caused by items on their way. Nothing calls the kernel or the source under
// lock_.
#pragma once

#include <uzone/zone/depot/bucket_store.h>
#include <uzone/zone/depot/futex.h>
#include <uzone/zone/depot/item_source.h>
#include <uzone/zone/depot/sleepers.h>

#include <cstdint>
#include <mutex>
#include <span>

namespace uzone::internal {

struct DepotCounts {
  uint64_t trips = 0;  // refused ones too
  uint64_t objects_moved = 0;
  size_t outstanding = 0;
  size_t peak_outstanding = 0;
  size_t in_depot = 0;
  size_t limit = 0;
};

// One visit that takes items.
struct TakeRequest {
  std::span<void*> out;      // all filled, or the visit is refused
  Stack* stack = nullptr;    // empty; gets the spare items
  size_t min_spare = 0;      // or the visit is refused
  size_t spare = 0;          // as many of these as there are
  bool use_reserve = false;  // may take the last `reserve` items
};

class Depot {
 public:
  // With `frugal`, a refill near the limit takes at most half of what is left as spares.
  Depot(ItemSource& source, size_t bucket_items, DepotOrder order, size_t limit, size_t reserve,
        bool frugal);
  // Releases what the depot holds.
  ~Depot();

  // Each of these is one trip.
  bool take(const TakeRequest& request);
  // Takes the oldest `count` items of `stack`, then `items`.
  void put(Stack& stack, size_t count, std::span<void* const> items);
  void put(std::span<void* const> items);
  void put(Bucket* bucket);

  // An empty bucket, or null when out of memory.
  Bucket* new_bucket();
  void recycle(Bucket* bucket);

  // Imports until the zone has `count` items, or as many as its limit allows.
  bool preallocate(size_t count);
  // Releases the coldest items until the depot holds `keep` beyond the reserve.
  void shrink(size_t keep);
  // How many more items than now were lately outstanding. Each call halves the older part.
  size_t age_working_set();

  void set_limit(size_t limit);
  // Whether `count` items could ever be out at once.
  bool within_limit(size_t count, bool use_reserve) const;
  // How many items an ordinary call could have now.
  size_t available() const { return free_items().count(!import_failed(), false); }
  // Whether the limit has refused a call with none available, and nothing has changed since.
  bool is_exhausted() const { return exhausted_.load(); }
  // Whether the last import failed: then the source, not the limit, is what refuses.
  bool import_failed() const { return import_failed_.load(std::memory_order_relaxed); }
  // Imports one item, to learn whether the source works again.
  void retry_source();

  Sleepers& sleepers() { return sleepers_; }
  void wake_sleepers() {
    if (sleepers_.any()) [[unlikely]] {
      wake_sleepers_slow();
    }
  }
  DepotCounts counts() const;

  // For a caller that is the only thread.
  uint64_t trips() const { return trips_; }
  uint64_t objects_moved() const { return objects_moved_; }
  size_t outstanding() const { return imported_ - store_.size(); }

 private:
  using Lock = std::unique_lock<BriefLock>;

  FreeItems free_items() const;
  void wake_sleepers_slow();
  // Takes lock_, with spare buckets for `items` if there is the memory.
  Lock lock_with_room_for(size_t items);

  // Requires either lock.
  size_t headroom() const;
  // These require lock_.
  FreeItems free_items_locked() const;
  void note_more_available() {
    if (exhausted_.load(std::memory_order_relaxed)) exhausted_.store(false);
  }
  size_t in_depot_for(const TakeRequest& request) const;
  size_t spare_for(const TakeRequest& request) const;
  void hand_over(const TakeRequest& request, size_t spare);

  bool take_slow(const TakeRequest& request);
  void release_overflow(std::span<void* const> items);
  // These require source_mutex_.
  bool import(size_t count);
  bool take_past_depot(const TakeRequest& request);

  // What a trip writes lies in one cache line: these, and the head of the store.
  alignas(64) mutable BriefLock lock_;
  uint64_t trips_ = 0;
  uint64_t objects_moved_ = 0;
  BucketStore store_;

  // Written under both locks.
  alignas(64) size_t imported_ = 0;
  std::atomic<size_t> limit_;
  // Written under source_mutex_.
  std::atomic<bool> import_failed_ = false;
  // Written under lock_, and seldom.
  std::atomic<bool> exhausted_ = false;
  size_t recent_peak_ = 0;
  size_t earlier_peak_ = 0;
  size_t working_set_ = 0;

  const size_t reserve_;
  const bool frugal_;
  Sleepers sleepers_;
  ItemSource& source_;
  alignas(64) std::mutex source_mutex_;
  bool out_of_buckets_ = false;  // is why the last import failed
};

}  // namespace uzone::internal

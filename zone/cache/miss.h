// The interface between a policy and the rest of the allocator, for one call that has missed. It
// gives the policy the cache's *front* (its slot and bucket stacks), which no other thread can
// touch meanwhile, and the ways to move items to and from the depot. backend.h explains *short* and
// *tight* zones.
//
// A policy is a class with:
//   static constexpr PolicyTraits kTraits;
//   static constexpr size_t bucket_items(size_t size);
//   bool alloc(Miss& miss, std::span<void*> out);          // all or nothing
//   void free(Miss& miss, std::span<void* const> items);
// The policy is called only when the stack cannot serve the whole call. Miss deals with the slot,
// so a policy may ignore it.
#pragma once

#include <uzone/percpu/front.h>
#include <uzone/zone/cache/policy_traits.h>
#include <uzone/zone/depot/backend.h>

#include <span>

namespace uzone::internal {

class Miss {
 public:
  Miss(Backend& backend, Front& front)
      : front(front), size(backend.geometry().size), backend_(backend) {}

  // Fills `out` with all that front.stack holds, and the rest from the depot. It also tries to
  // leave `spare` items on the stack, and fails if it cannot leave `min_spare`. A failure changes
  // nothing.
  bool refill(std::span<void*> out, size_t min_spare, size_t spare);

  // Of the items on `stack` followed by `items`, keeps the newest `keep` and sends the rest to the
  // depot.
  void flush(Stack& stack, std::span<void* const> items, size_t keep);

  // Sends `items` to the depot, and leaves the cache as it is.
  void bypass(std::span<void* const> items) { backend_.depot().put(items, front.shard); }

  // Fills `out` from the depot alone, and leaves the cache as it is.
  bool fetch(std::span<void*> out) {
    return backend_.depot().take({.out = out, .shard = front.shard});
  }
  // How many items the depot has near this CPU. Asking is not a trip, and another CPU may change
  // the answer at any moment.
  size_t in_depot() const { return backend_.depot().guess_near(front.shard); }

  // These serve a call of at least one item. A closed front (one without buckets) is opened first.
  // If there is no memory for buckets, the call goes straight to the depot.
  template <class Policy>
  bool alloc(Policy& policy, std::span<void*> out);
  template <class Policy>
  void free(Policy& policy, std::span<void* const> items);

  // The same for a cache of the simulator's, which also deals with a short zone itself.
  template <class Policy>
  bool alloc_owned(Policy& policy, std::span<void*> out);
  template <class Policy>
  void free_owned(Policy& policy, std::span<void* const> items);

  // Sends the front's items and buckets to the depot. Calls then miss until it is opened again.
  void close();
  // In place of close(), for a front whose owner may be making hits. See take_recalled().
  void drain_recalled(uzone_internal_hits& hits);

  const CacheGeometry& geometry() const { return backend_.geometry(); }
  // The number of items in the caller's call, including one that the slot may have served.
  size_t call_size() const { return call_size_; }

  Front& front;
  const size_t size;  // the `size` key, whose meaning depends on the policy

 private:
  bool open();

  template <class Policy>
  void free_at_home(Policy& policy, std::span<void* const> items);
  // Frees items that belong to another NUMA domain, by way of the cross bucket.
  void free_across(std::span<void* const> items);
  void flush_cross_bucket();

  // A *small* front has less than its full capacity, because the zone is tight. This says whether
  // the zone is tight now, or the front is still small from its last miss.
  bool may_be_small() const {
    return backend_.is_tight() || front.stack.capacity() != backend_.geometry().bucket_items;
  }
  // Each sets the front's capacity to its share of the zone's free items, and returns whether the
  // front is now small.
  bool resize_for_alloc();
  bool resize_for_free(size_t count) { return resize(backend_.share(front, front.size() + count)); }
  bool resize(size_t share);

  Backend& backend_;
  size_t call_size_ = 0;
};

// Bulk hits ignore the slot, so a miss uses it here: otherwise a cache would lose one item of its
// capacity. While a front is small, a policy that works only at full size is not asked, and each
// miss leaves the front half full.

template <class Policy>
bool Miss::alloc(Policy& policy, std::span<void*> out) {
  if (!front.is_open() && !open()) return fetch(out);
  call_size_ = out.size();
  const bool small = may_be_small() && resize_for_alloc();
  const bool from_slot = front.slot.pop(out.back());
  const std::span<void*> rest = out.first(out.size() - (from_slot ? 1 : 0));
  const bool may_hit =
      small || !CapsHits<Policy> || rest.size() <= backend_.geometry().longest_hits.alloc;
  if (may_hit && front.stack.pop_bulk(rest)) return true;
  if (small && !FitsAnyCapacity<Policy> ? refill(rest, 0, front.stack.capacity() / 2)
                                        : policy.alloc(*this, rest)) {
    return true;
  }
  if (from_slot) front.slot.push(out.back());
  return false;
}

template <class Policy>
void Miss::free(Policy& policy, std::span<void* const> items) {
  if (!front.is_open() && !open()) return bypass(items);
  if (!geometry().shape.sorts) [[likely]] {
    return free_at_home(policy, items);
  }
  while (!items.empty()) {
    const auto [is_at_home, length] = backend_.depot().first_run(items, front.shard);
    is_at_home ? free_at_home(policy, items.first(length)) : free_across(items.first(length));
    items = items.subspan(length);
  }
}

template <class Policy>
void Miss::free_at_home(Policy& policy, std::span<void* const> items) {
  call_size_ = items.size();
  const bool small = may_be_small() && resize_for_free(items.size());
  if (front.slot.push(items.back())) items = items.first(items.size() - 1);
  if (small && !FitsAnyCapacity<Policy>) {
    if (!front.stack.push_bulk(items)) flush(front.stack, items, front.stack.capacity() / 2);
    return;
  }
  Stack& stack = Policy::kTraits.splits ? front.other : front.stack;
  const bool may_hit = !CapsHits<Policy> || items.size() <= backend_.geometry().longest_hits.free;
  if (!may_hit || !stack.push_bulk(items)) policy.free(*this, items);
}

template <class Policy>
bool Miss::alloc_owned(Policy& policy, std::span<void*> out) {
  if (backend_.is_short()) [[unlikely]] {
    close();
    return backend_.alloc_uncached(out, false, front.shard);
  }
  if (alloc(policy, out)) return true;
  if (!backend_.recovers()) return false;
  close();
  return backend_.recover_and_alloc({.out = out, .shard = front.shard});
}

template <class Policy>
void Miss::free_owned(Policy& policy, std::span<void* const> items) {
  if (backend_.is_short()) [[unlikely]] {
    close();
    return backend_.free_uncached(items, front.shard);
  }
  free(policy, items);
}

}  // namespace uzone::internal

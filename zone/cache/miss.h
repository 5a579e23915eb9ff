// What a policy sees when a call misses: the cache's front, which it has to itself, and the
// kinds of trip to the depot.
//
// A policy is a class with:
//   static constexpr PolicyTraits kTraits;
//   static constexpr size_t bucket_items(size_t size);
//   bool alloc(Miss& miss, std::span<void*> out);          // all or nothing
//   void free(Miss& miss, std::span<void* const> items);
// It is called only when the stack cannot serve the whole call, and need not know of the slot.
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

  // Fills `out` with all that front.stack holds and the rest from the depot, and leaves `spare`
  // items on the stack, or at least `min_spare`. A refusal changes nothing.
  bool refill(std::span<void*> out, size_t min_spare, size_t spare);

  // Of the items on `stack` followed by `items`, keeps the newest `keep` and sends the rest.
  void flush(Stack& stack, std::span<void* const> items, size_t keep);

  // Sends `items`, and leaves the cache as it is.
  void bypass(std::span<void* const> items) { backend_.depot().put(items, front.shard); }

  // Fills `out` from the depot alone, and leaves the cache as it is.
  bool fetch(std::span<void*> out) {
    return backend_.depot().take({.out = out, .shard = front.shard});
  }
  // Not a trip. Another CPU may change it at any moment.
  size_t in_depot() const { return backend_.depot().guess_near(front.shard); }

  // Serves a call of at least one item on an open or closed front. A closed one is opened,
  // if there is the memory.
  template <class Policy>
  bool alloc(Policy& policy, std::span<void*> out);
  template <class Policy>
  void free(Policy& policy, std::span<void* const> items);

  // The same for a front that one thread owns and that nobody can drain from outside. It gives
  // everything back by itself when the zone is short.
  template <class Policy>
  bool alloc_owned(Policy& policy, std::span<void*> out);
  template <class Policy>
  void free_owned(Policy& policy, std::span<void* const> items);

  // Sends everything to the depot, buckets included. Every later call on the front misses.
  void close();

  const CacheGeometry& geometry() const { return backend_.geometry(); }
  // Of the whole call, whatever part of it the slot has served.
  size_t call_size() const { return call_size_; }

  Front& front;
  const size_t size;  // the policy's own knob

 private:
  bool is_open() const { return front.stack.bottom != nullptr; }
  bool open();

  template <class Policy>
  void free_at_home(Policy& policy, std::span<void* const> items);
  // For items of another NUMA domain.
  void free_across(std::span<void* const> items);
  void flush_cross_bucket();

  // Whether the zone is tight, or was at this front's last miss.
  bool may_be_small() const {
    return backend_.is_tight() || front.stack.capacity() != backend_.geometry().bucket_items;
  }
  // Each gives the front room for its share, and says whether that is less than a cacheful.
  bool resize_for_alloc();
  bool resize_for_free(size_t count) { return resize(backend_.share(front.size() + count)); }
  bool resize(size_t share);

  Backend& backend_;
  size_t call_size_ = 0;
};

// Bulk hits pass the slot by. It joins in here, so that a cache uses all of its capacity.
// While a cache is small, one whose policy needs its full size goes to half at each miss.

template <class Policy>
bool Miss::alloc(Policy& policy, std::span<void*> out) {
  if (!is_open() && !open()) return fetch(out);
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
  if (!is_open() && !open()) return bypass(items);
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
  return backend_.recover_and_alloc(out, false, front.shard);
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

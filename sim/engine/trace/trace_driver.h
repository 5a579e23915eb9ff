// Plays an allocation trace into an allocator, as the router plays packets into one.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/trace/live_objects.h"
#include "sim/input/stream/trace.h"

namespace zonesim {

// The router's four calls, and `adopt`: an item that was allocated before the trace began, and so
// comes through no cache. It is freed by the very next free or free_bulk, unless it is null.
// A zone's number may appear for the first time in any call.
template <class A>
concept TraceAllocator = requires(A a, uint32_t cpu, uint32_t zone, std::span<void*> items) {
  { a.alloc(cpu, zone) } -> std::same_as<void*>;
  a.free(cpu, zone, items[0]);
  { a.alloc_bulk(cpu, zone, items) } -> std::same_as<bool>;
  a.free_bulk(cpu, zone, items);
  { a.adopt(cpu, zone) } -> std::same_as<void*>;
};

// An allocator that can also serve calls which bypass its caches. With any other, those are played
// as ordinary calls.
template <class A>
concept ServesUncached = requires(A a, uint32_t cpu, uint32_t zone, std::span<void*> items) {
  { a.alloc_uncached(cpu, zone, items) } -> std::same_as<bool>;
  a.free_uncached(cpu, zone, items);
};

// A free releases the objects of its id, or without one the zone's oldest. The free of an object
// whose allocation failed here (though not where the trace was made) is left out.
template <class Allocator>
class TraceDriver {
 public:
  explicit TraceDriver(Allocator& allocator) : allocator_(allocator) {
    // Checked here, so that an allocator may have its driver as a member.
    static_assert(TraceAllocator<Allocator>);
  }

  void play(std::span<const TraceCall> calls) {
    for (const TraceCall& call : calls) play(call);
  }

  void play(const TraceCall& call) {
    if (call.count == 0) return;
    if (call.zone >= live_.size()) live_.resize(call.zone + 1);
    const auto id = call.has_id ? std::optional(call.id) : std::nullopt;
    if (call.is_free) {
      free(call, id);
    } else {
      alloc(call, id);
    }
  }

 private:
  static bool is_single(const TraceCall& call) { return !call.is_bulk && call.count == 1; }

  bool alloc_items(const TraceCall& call) {
    if constexpr (ServesUncached<Allocator>) {
      if (call.is_uncached)
        return allocator_.alloc_uncached(call.cpu, call.zone, std::span(items_));
    }
    if (!is_single(call)) return allocator_.alloc_bulk(call.cpu, call.zone, std::span(items_));
    items_[0] = allocator_.alloc(call.cpu, call.zone);
    return items_[0] != nullptr;
  }

  void alloc(const TraceCall& call, std::optional<uint64_t> id) {
    items_.resize(call.count);
    if (!alloc_items(call)) std::fill(items_.begin(), items_.end(), nullptr);
    for (void* item : items_) live_[call.zone].add(item, id, call.count == 1);
  }

  void free(const TraceCall& call, std::optional<uint64_t> id) {
    items_.clear();
    for (uint32_t i = 0; i < call.count; ++i) {
      const std::optional<void*> known = live_[call.zone].take(id);
      void* const item = known ? *known : allocator_.adopt(call.cpu, call.zone);
      if (item != nullptr) items_.push_back(item);
    }
    if (items_.empty()) return;
    if constexpr (ServesUncached<Allocator>) {
      if (call.is_uncached) return allocator_.free_uncached(call.cpu, call.zone, std::span(items_));
    }
    if (is_single(call)) {
      allocator_.free(call.cpu, call.zone, items_[0]);
    } else {
      allocator_.free_bulk(call.cpu, call.zone, std::span(items_));
    }
  }

  Allocator& allocator_;
  std::vector<LiveObjects> live_;  // by zone
  std::vector<void*> items_;       // of the call in hand
};

}  // namespace zonesim

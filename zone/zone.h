// A zone hands out items of one size. An allocation tries, in order:
//
//    CPU 0        CPU 1        a Cache
//   [slot]       [slot]       [slot]       1. the slot     } a hit: inlined here, with no lock,
//   [bucket]     [bucket]     [bucket]     2. the bucket   } atomic instruction or call
//        \          |          /
//        [ depot of buckets   ]            3. a trip to the depot
//        [ keg: slabs         ]            4. the keg
//        [ pages              ]            5. the kernel
#pragma once

#include <uzone/percpu/hits.h>
#include <uzone/percpu/rseq.h>
#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>

#include <memory>
#include <span>

struct uzone_policy;  // in <uzone/policy.h>

namespace uzone {

// Whether hits run as restartable sequences. If not, each takes one atomic exchange and a call.
bool uses_rseq() noexcept;

// Reclaims from every zone in the process, newest first.
void reclaim_all(Reclaim how) noexcept;

// Each lets ZoneOptions::policy name a policy of your own, until the process ends: one that is
// linked in, or a plug-in's file. They throw std::invalid_argument, with the reason.
void add_policy(const uzone_policy& policy);
void load_policy(std::string_view file);

namespace internal {

class CacheState;
class Lender;
struct Access;

template <class Reset>
[[gnu::always_inline]] inline void reset_each(std::span<void*> items, Reset& reset) {
#pragma GCC unroll 4
  for (void* item : items) reset(item);
}

}  // namespace internal

inline namespace UZONE_BUILD {

// Every call is safe from any thread. Items may be freed through the zone or any Cache on it.
class Zone {
 public:
  // Throws std::invalid_argument, with the reason, or std::bad_alloc.
  explicit Zone(const ZoneOptions& options);
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  // Its Caches and Bursts are gone, and no call is under way. Live items go with it, which the
  // checked build reports as a leak unless `may_leak` is set.
  ~Zone();

  // Null when out of items.
  [[gnu::always_inline]] void* alloc() noexcept {
    void* item;
    if (uzone_internal_cpu_pop(&doors_, &item)) [[likely]] {
      return item;
    }
    return alloc_slow();
  }

  // Null is ignored.
  [[gnu::always_inline]] void free(void* item) noexcept {
    if (UZONE_UNLIKELY(item == nullptr) || uzone_internal_cpu_push(&doors_, item)) [[likely]] {
      return;
    }
    free(item, nullptr);
  }

  // All or nothing. After a failure, what `out` holds means nothing.
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> out) noexcept {
    if (uzone_internal_rseq_pop_bulk(&doors_.any, out.data(), out.size())) [[likely]] {
      return true;
    }
    return alloc_bulk_slow(out);
  }

  // No item is null.
  [[gnu::always_inline]] void free_bulk(std::span<void* const> items) noexcept {
    if (uzone_internal_rseq_push_bulk(&doors_.any, items.data(), items.size())) [[likely]] {
      return;
    }
    free_bulk_slow(items);
  }

  // alloc_bulk, then reset(item) on each, inlined.
  template <class Reset>
  [[gnu::always_inline]] bool alloc_bulk_with(std::span<void*> out, Reset reset) {
    if (!alloc_bulk(out)) return false;
    internal::reset_each(out, reset);
    return true;
  }

  void* alloc(const AllocOptions& options) noexcept;
  bool alloc_bulk(std::span<void*> out, const AllocOptions& options) noexcept;
  void free(void* item, void* dtor_arg) noexcept;

  // Hits alone, which are safe in a signal handler. On a miss they give null or false, and the item
  // stays the caller's. In a zone with a ctor or a dtor they always miss.
  void* try_alloc() noexcept;
  bool try_free(void* item) noexcept;

  // Frees the item once every RCU reader that could see it has finished. The thread is registered
  // with liburcu. False, and the item stays the caller's, only inside a read section when there is
  // no memory to note it in.
  [[gnu::always_inline]] bool free_rcu(void* item) noexcept {
    if (item == nullptr || uzone_internal_rseq_push(&deferred_door_, item)) [[likely]] {
      return true;
    }
    return free_rcu_slow(item);
  }
  // Returns once every item given to free_rcu before the call is free. Not in a read section.
  void barrier() noexcept;

  // Grows the zone to `items` and faults their pages in. False if the limit or memory forbids it.
  bool prealloc(size_t items) noexcept;
  // Adds existing items, as free ones, to a zone that `adopts`. They outlive the zone. All or
  // nothing: false if the limit or memory forbids it, or if the zone does not adopt.
  bool adopt(std::span<void* const> items) noexcept;
  // Below what is live, allocations fail until enough has been freed. 0 removes the limit.
  // Without `recover`, an item freed into a cache can be had again meanwhile.
  void set_limit(size_t limit) noexcept;
  void reclaim(Reclaim how) noexcept;
  ZoneStats stats() const;
  // stats().free, at the cost of a few loads for each CPU that has used the zone.
  size_t free_count() const noexcept;

#ifdef UZONE_CHECKED
  // Lets `skip` allocation calls pass, then fails one in each `period`. A period of 0 ends it.
  void inject_failures(size_t period, size_t skip = 0) noexcept;
#endif

  operator ZoneRef() noexcept { return ZoneRef(state_); }

 private:
  friend class Burst;
  friend class Cache;
  friend struct internal::Access;

  void* alloc_slow() noexcept;
  bool alloc_bulk_slow(std::span<void*> out) noexcept;
  void free_bulk_slow(std::span<void* const> items) noexcept;
  bool free_rcu_slow(void* item) noexcept;

  // In a zone that does work on every call these stay shut, which sends the call out of line.
  uzone_internal_doors doors_;
  void* deferred_door_;
  internal::Lender* lender_;          // state_, as a Burst knows it
  internal::ZoneState* const state_;  // owned; a dtor may call the zone while it is deleted
};

// A cache for one owning thread, with no guard at all: for pinned poll-mode threads. Nobody else
// can drain it. It gives its items back on flush(), on destruction, and at its next allocation or
// miss once the zone has run out.
class alignas(128) Cache {
 public:
  // Throws std::bad_alloc.
  explicit Cache(Zone& zone);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  [[gnu::always_inline]] void* alloc() noexcept {
    void* item;
    if (uzone_internal_pop(&hits_, &item)) [[likely]] {
      return item;
    }
    return alloc_slow();
  }

  [[gnu::always_inline]] void free(void* item) noexcept {
    if (UZONE_UNLIKELY(item == nullptr) || uzone_internal_push(&hits_, item)) [[likely]] {
      return;
    }
    free(item, nullptr);
  }

  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> out) noexcept {
    if (uzone_internal_pop_bulk(&hits_, out.data(), out.size())) [[likely]] {
      return true;
    }
    return alloc_bulk_slow(out);
  }

  [[gnu::always_inline]] void free_bulk(std::span<void* const> items) noexcept {
    if (uzone_internal_push_bulk(&hits_, items.data(), items.size())) [[likely]] {
      return;
    }
    free_bulk_slow(items);
  }

  template <class Reset>
  [[gnu::always_inline]] bool alloc_bulk_with(std::span<void*> out, Reset reset) {
    if (!alloc_bulk(out)) return false;
    internal::reset_each(out, reset);
    return true;
  }

  void* alloc(const AllocOptions& options) noexcept;
  bool alloc_bulk(std::span<void*> out, const AllocOptions& options) noexcept;
  void free(void* item, void* dtor_arg) noexcept;

  void flush() noexcept;

 private:
  friend class Burst;
  friend struct internal::Access;

  void* alloc_slow() noexcept;
  bool alloc_bulk_slow(std::span<void*> out) noexcept;
  void free_bulk_slow(std::span<void* const> items) noexcept;

  uzone_internal_hits hits_;
  internal::Lender* lender_;  // state_, as a Burst knows it
  std::unique_ptr<internal::CacheState> state_;
};

}  // namespace UZONE_BUILD
}  // namespace uzone

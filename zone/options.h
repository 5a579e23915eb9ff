// What a zone is made from, and what one call may ask for.
#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

struct rcu_flavor_struct;

// The checked build's classes have names of their own, so that mixing builds fails to link.
#ifdef UZONE_CHECKED
#define UZONE_BUILD checked
#else
#define UZONE_BUILD fast
#endif

namespace uzone {

namespace internal {
class ZoneState;
// Throws std::invalid_argument.
[[noreturn]] void refuse(std::string_view zone, std::string_view reason);
}  // namespace internal

// Refers to a zone of either build. A Zone converts to it.
class ZoneRef {
 public:
  ZoneRef() = default;
  explicit ZoneRef(internal::ZoneState* state) : state_(state) {}

 private:
  friend class internal::ZoneState;
  internal::ZoneState* state_ = nullptr;
};

// Where a zone's pages go on a machine with several NUMA domains.
enum class Placement {
  first_touch,  // on the domain of the CPU that needs them; freed items go back to their own
  round_robin,  // on every domain in turn
  fixed,        // on ZoneOptions::node
};

// Use designated initialisers: fields are added only at the end. No function given here may throw.
// None but on_limit, ctor and dtor may call this zone, or go through all zones.
struct ZoneOptions {
  std::string_view name = "zone";  // copied
  size_t size = 0;                 // of an item: 1 byte to 1 GiB
  // (address + align_offset) % align == 0, where align is a power of two up to 1 GiB.
  size_t align = alignof(std::max_align_t);
  size_t align_offset = 0;
  size_t limit = 0;  // the most items that can be live; 0 means no limit

  // The most items that one CPU or Cache holds, slot included. 0 chooses: 512, or for items over
  // 8 KiB as many as fit in 4 MiB.
  size_t cache_capacity = 0;
  size_t reserve = 0;       // items kept for AllocOptions::use_reserve; part of the limit
  size_t prealloc = 0;      // items made, and their pages faulted in, with the zone
  bool zero = false;        // every allocation is zeroed
  bool recover = true;      // when out of items, take back what other CPUs have cached
  bool never_free = false;  // pages stay mapped, and free items readable, until the zone goes
  bool spread = false;      // pad items so that neighbours start in different cache sets

  void* context = nullptr;  // the last argument of every function below

  // On every allocation and free; `arg` comes from the call. False fails the allocation.
  bool (*ctor)(void* item, void* arg, void* context) = nullptr;
  void (*dtor)(void* item, void* arg, void* context) = nullptr;
  // When an item enters or leaves the zone's caches. In between, its bytes are left alone.
  bool (*init)(void* item, void* context) = nullptr;
  void (*fini)(void* item, void* context) = nullptr;
  // After each allocation that failed at the limit, with no zone's lock held. If the allocation was
  // made by another zone's hook, such as its init, this waits until that zone's call ends.
  void (*on_limit)(void* context) = nullptr;

  // A secondary zone takes its items from this zone's keg, and so has its size and alignment.
  ZoneRef primary = {};

  // A cache zone has no keg. `import` stores up to `count` items and returns how many.
  size_t (*import)(void** items, size_t count, void* context) = nullptr;
  void (*release)(void* const* items, size_t count, void* context) = nullptr;

  // The user's pages. `map_pages` returns `bytes` at a multiple of `align`, or null. Both numbers
  // are multiples of 64 KiB, and of page_size if that is set. `unmap_pages` is optional.
  void* (*map_pages)(size_t bytes, size_t align, void* context) = nullptr;
  void (*unmap_pages)(void* pages, size_t bytes, void* context) = nullptr;
  size_t page_size = 0;

  // For free_rcu: the application's liburcu flavour (null is memb), and how many items may await
  // a grace period before a caller outside a read section waits for one (0 is 32 cachefuls).
  const rcu_flavor_struct* rcu_flavor = nullptr;
  size_t rcu_backlog = 0;

  // What the caches do on a miss, as zonesim writes it: "name[:key=value,...]". Empty is
  // "adaptive". A `size` key takes the place of cache_capacity. Only "adaptive" recovers without
  // `recover=on`.
  std::string_view policy = {};

  // The zone's own single calls try their CPU's slot before its bucket, as a Cache's and a Burst's
  // always do. That is slower under rseq, so by default they reach the slot only on a miss.
  bool slot_first = false;

  // The zone has no keg, and no items but those given to Zone::adopt. It never frees them.
  bool adopts = false;
  // Items that are live when the zone is destroyed are no fault, even in the checked build.
  bool may_leak = false;

  Placement placement = Placement::first_touch;
  size_t node = 0;  // for Placement::fixed: as Linux and numactl number them
};

inline constexpr std::chrono::nanoseconds kForever = std::chrono::nanoseconds::max();

struct AllocOptions {
  bool zero = false;
  bool use_reserve = false;
  std::chrono::nanoseconds wait = {};  // how long to sleep for items; kForever has no end
  void* arg = nullptr;                 // for ctor
};

enum class Reclaim {
  trim,        // keep in the depot what the recent working set needs
  drain,       // empty the depot
  drain_cpus,  // empty the CPUs' caches too
};

}  // namespace uzone

// One zone of the counted engine: the library's own backend and caches, with counters around them.
#pragma once

#include <uzone/zone/cache/owned_cache.h>
#include <uzone/zone/depot/backend.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "sim/engine/counted/bound.h"
#include "sim/engine/counted/counts.h"
#include "sim/engine/counted/item_marks.h"
#include "sim/engine/counted/memory_watch.h"
#include "sim/engine/limits/blank_items.h"
#include "sim/router/allocator.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

// What the zones of one player share.
struct PlayerContext {
  MemoryWatch memory;
  const RouterState* state = nullptr;  // set before the first call
  uint32_t failed_zones = 0;
};

// A call updates as little as it can, and counts() derives the rest:
//   frees = allocs + adopted - live          cached = outstanding - live
class CountedZone final : private uzone::internal::Drainable {
 public:
  // With `holds_buffers`, the router's rings and queues hold its items, and know it as `zone`.
  CountedZone(const PolicySpec& policy, uint64_t limit, PlayerContext& context, bool holds_buffers,
              uint32_t zone = 0);

  // Puts that many items in the depot, at no cost in trips. Before any call.
  void preallocate(uint64_t items);

  // Returns the number by which the calls below know the new CPU: 0, then 1, and so on.
  // Reports call it `name`.
  uint32_t add_cpu(uint32_t name);

  [[gnu::always_inline]] void* alloc(uint32_t cpu) {
    Observer observer{*this};
    void* const item = cpus_[cpu].cache->alloc(observer);
    count_alloc(cpu, 1, item != nullptr, observer.saw_miss);
    return item != nullptr ? marks_.allocated(item, cpu) : nullptr;
  }

  [[gnu::always_inline]] void free(uint32_t cpu, void* item) {
    cpus_[cpu].cache->free(marks_.freed(item, cpu));
    count_free(cpu, 1);
  }

  bool alloc_bulk(uint32_t cpu, std::span<void*> out) {
    Observer observer{*this};
    const bool served = cpus_[cpu].cache->alloc_bulk(out, observer);
    count_alloc(cpu, out.size(), served, observer.saw_miss);
    if (!served) return false;
    bulk_riders_ += out.size() - 1;
    for (void*& item : out) item = marks_.allocated(item, cpu);
    return true;
  }

  void free_bulk(uint32_t cpu, std::span<void* const> items) {
    bulk_.resize(items.size());
    for (size_t i = 0; i < items.size(); ++i) bulk_[i] = marks_.freed(items[i], cpu);
    cpus_[cpu].cache->free_bulk(bulk_);
    bulk_riders_ += items.size() - 1;
    count_free(cpu, items.size());
  }

  // Past the CPU's cache: one trip under any policy, and so in the bound too.
  bool alloc_uncached(uint32_t cpu, std::span<void*> out);
  void free_uncached(uint32_t cpu, std::span<void* const> items);

  // An item that was live before the run began, at no cost in trips. Null if the limit leaves no
  // room for it: its free is then counted, but reaches no cache.
  void* adopt();

  void rings_filled();
  // Counting starts again. The caches stay as they are.
  void warmed_up();

  // Adds the present moment to the timeline.
  void log_occupancy() { log_.add(occupancy()); }

  ZoneResult result(std::string name, uint32_t item_size) const;

 private:
  struct Observer {
    void slot_hit() { ++zone.slot_hits_; }
    void missed() { saw_miss = true; }

    CountedZone& zone;
    bool saw_miss = false;
  };

  struct Cpu {
    std::unique_ptr<uzone::internal::OwnedCache> cache;
    Bound bound;
    uint32_t name;
  };

  [[gnu::always_inline]] void count_alloc(uint32_t cpu, uint64_t count, bool served, bool missed) {
    if (served) [[likely]] {
      allocs_ += count;
      live_ += count;
      if (live_ > peak_live_) [[unlikely]]
        note_peak_live();
      cpus_[cpu].bound.alloc(count);
    } else {
      note_failure(cpu, count);
    }
    if (missed) note_miss();
  }

  [[gnu::always_inline]] void count_free(uint32_t cpu, uint64_t count) {
    live_ -= count;
    peak_cached_ = std::max(peak_cached_, cached());
    cpus_[cpu].bound.free(count);
  }

  void note_peak_live();
  void note_miss();
  void note_peak();
  [[gnu::cold]] void note_failure(uint32_t cpu, uint64_t count);

  Occupancy occupancy() const;
  Counts counts() const;
  uint64_t cached() const { return backend_.depot().outstanding() - live_; }
  // The counters that only grow, since the run began.
  Counts running_totals() const;

  void stop_and_drain() override;
  void restart() override {}  // a cache starts again at its next miss

  // In this order: the caches empty into the backend, and the backend into the source.
  BlankItems source_;
  uzone::internal::Backend backend_;
  std::vector<Cpu> cpus_;

  uint64_t allocs_ = 0;
  uint64_t live_ = 0;
  uint64_t slot_hits_ = 0;
  uint64_t peak_live_ = 0;
  uint64_t peak_cached_ = 0;
  uint64_t failures_ = 0;
  uint64_t adopted_ = 0;
  uint64_t not_adopted_ = 0;
  uint64_t failed_calls_ = 0;
  uint64_t bulk_riders_ = 0;     // the objects of bulk calls, less one a call
  uint64_t uncached_calls_ = 0;  // since counting began
  ItemMarks marks_;
  std::vector<void*> bulk_;

  Occupancy peak_;
  Occupancy at_peak_live_;
  std::optional<Failure> first_failure_;
  OccupancyLog log_;

  PolicySpec policy_;
  PlayerContext& context_;
  uint64_t limit_;
  bool holds_buffers_;
  uint32_t zone_;
  bool is_warm_ = false;
  Counts start_;   // the running totals when counting began
  Counts filled_;  // and when the rings were full, or counting began if that was later
};

}  // namespace zonesim

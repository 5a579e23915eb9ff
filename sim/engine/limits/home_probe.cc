#include "sim/engine/limits/home_probe.h"

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "sim/engine/cache/model_cache.h"
#include "sim/engine/limits/homes.h"
#include "sim/engine/limits/named_values.h"

namespace zonesim {
namespace {

using uzone::internal::SlotKind;

class HomeProbe {
 public:
  HomeProbe(const Tape& tape, const PolicySpec& policy, const ZoneFacts& zone, uint64_t limit)
      : source_(zone.placement), backend_(backend_options(policy, limit, zone.placement), source_) {
    preallocate_evenly(backend_.depot(), zone.preallocated, zone.placement);
    for (const uint32_t number : tape.cpu_numbers()) {
      cpus_.push_back(
          {std::make_unique<ModelCache>(*policy.info, backend_), zone.placement.depot_of(number)});
      cpus_.back().cache->set_shard(cpus_.back().shard);
    }
  }

  bool play(std::span<const CallRun> runs) {
    for (const CallRun& run : runs) {
      if (run.op == CallRun::Op::item) {
        if (void* const item = live_.remove(run.count)) items_.push_back(item);
        continue;
      }
      if (!play(cpus_[run.cpu], run)) return false;
      items_.clear();
    }
    return true;
  }

  const uzone::internal::Depot& depot() const { return backend_.depot(); }

 private:
  struct Cpu {
    std::unique_ptr<ModelCache> cache;
    size_t shard;
    bool settled = false;  // its last calls were a pair that hit, so another would change nothing
  };

  struct Observer {
    void slot_hit() {}
    void missed() { saw_miss = true; }
    bool saw_miss = false;
  };

  bool play(Cpu& cpu, CallRun run) {
    ModelCache& cache = *cpu.cache;
    cpu.settled = cpu.settled && run.op == CallRun::Op::pairs;
    switch (run.op) {
      case CallRun::Op::allocs:
        return alloc_singly(cache, room_for(run.count)) && keep_items();
      case CallRun::Op::pairs:
        return play_pairs(cpu, run.count);
      case CallRun::Op::alloc_bulk:
        return cache.alloc_bulk(room_for(run.count)) && keep_items();
      case CallRun::Op::alloc_uncached:
        return backend_.alloc_uncached(room_for(run.count), false, cpu.shard) && keep_items();
      case CallRun::Op::adopt:
        for (void*& item : room_for(run.count)) {
          if (!backend_.depot().take({.out = {&item, 1}, .shard = cpu.shard})) item = nullptr;
        }
        return keep_items();
      case CallRun::Op::frees:
        for (void* const item : items_) cache.free(item);
        break;
      case CallRun::Op::free_bulk:
        if (!items_.empty()) cache.free_bulk(items_);
        break;
      case CallRun::Op::free_uncached:
        if (!items_.empty()) backend_.free_uncached(items_, cpu.shard);
        break;
      case CallRun::Op::item:
        break;
    }
    return true;
  }

  static bool alloc_singly(ModelCache& cache, std::span<void*> out) {
    return std::ranges::all_of(out, [&](void*& item) { return (item = cache.alloc()) != nullptr; });
  }

  bool play_pairs(Cpu& cpu, size_t count) {
    const uzone::internal::Shape shape = cpu.cache->shape();
    for (; count != 0 && !cpu.settled; --count) {
      Observer observer;
      void* const item = cpu.cache->alloc(observer);
      if (item == nullptr) return false;
      cpu.cache->free(item, observer);
      cpu.settled = !observer.saw_miss && !shape.splits && shape.slot != SlotKind::global;
    }
    return true;
  }

  std::span<void*> room_for(size_t count) {
    items_.resize(count);
    return items_;
  }

  bool keep_items() {
    for (void* const item : items_) live_.add(item);
    return true;
  }

  // In this order: the caches empty into the backend, and the backend into the source.
  HomeItems source_;
  ModelBackend backend_;
  std::vector<Cpu> cpus_;
  NamedValues<void*> live_;   // null for an item from before the trace that found no room
  std::vector<void*> items_;  // of the run in hand
};

}  // namespace

std::optional<Passed> probe_with_homes(const Tape& tape, const PolicySpec& policy,
                                       const ZoneFacts& zone, uint64_t limit) {
  PolicySpec without_recovery = policy;
  without_recovery.recover = false;
  HomeProbe probe(tape, without_recovery, zone, limit);
  const bool passed = tape.play([&](std::span<const CallRun> runs) { return probe.play(runs); });
  if (probe.depot().import_failed()) throw std::bad_alloc();
  if (!passed) return std::nullopt;
  return Passed{probe.depot().imported(), probe.depot().trips(), 0, 0};
}

}  // namespace zonesim

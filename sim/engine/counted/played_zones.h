// Makes a stream's calls on one player's zones, and keeps the item that each handle stands for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/engine/limits/virtual_cache.h"
#include "sim/engine/stream/calls.h"

namespace zonesim {

// Zone is CountedZone or LineZone. An item whose allocation failed here, though not where a trace
// was made, is null, and its free is left out.
template <class Zone>
class PlayedZones {
 public:
  void add(std::unique_ptr<Zone> zone, uint32_t standing_cpus) {
    zones_.push_back({std::move(zone), standing_cpus});
  }
  size_t size() const { return zones_.size(); }
  Zone& operator[](size_t zone) const { return *zones_[zone].zone; }

  // Before any of the batch's calls.
  void make_room_for(const CallBatch& batch) { items_.resize(batch.handle_limit); }

  // Not for a mark. False if an allocation failed.
  [[gnu::always_inline]] bool play(const Call& call, const CallBatch& batch) {
    const auto& [zone, standing_cpus] = zones_[call.zone];
    if (call.cpu < standing_cpus && call.op == CallOp::alloc)
      return (items_[call.first] = zone->alloc(call.cpu)) != nullptr;
    if (call.cpu < standing_cpus && call.op == CallOp::free) {
      zone->free(call.cpu, items_[call.first]);
      return true;
    }
    return play_any(call, batch.handles_of(call));
  }

 private:
  struct Entry {
    std::unique_ptr<Zone> zone;
    uint32_t standing_cpus;
  };

  [[gnu::noinline]] bool play_any(const Call& call, std::span<const Handle> handles) {
    Zone& zone = (*this)[call.zone];
    if (call.op == CallOp::adopt) {
      for (const Handle handle : handles) items_[handle] = zone.adopt(call.cpu);
      return true;
    }
    if (in_hand_.size() < handles.size()) in_hand_.resize(handles.size());
    void** end = in_hand_.data();
    if (is_free(call.op)) {
      for (const Handle handle : handles) end += (*end = items_[handle]) != nullptr ? 1 : 0;
      return end == in_hand_.data() || serve(zone, call, {in_hand_.data(), end});
    }
    const bool served = serve(zone, call, {end, handles.size()});
    if (!served) std::fill_n(end, handles.size(), nullptr);
    for (const Handle handle : handles) items_[handle] = *end++;
    return served;
  }

  // A trace's CPU numbers may be sparse, and most of its CPUs hardly touch most zones. So a cache
  // that does not stand from the start is made at its first call, and packed between calls.
  bool serve(Zone& zone, const Call& call, std::span<void*> items) {
    if (call.cpu < zones_[call.zone].standing_cpus) return dispatch(zone, call.op, call.cpu, items);
    const auto [entry, is_new] = cpu_in_zone_.try_emplace(uint32_t{call.zone} << 16 | call.cpu);
    if (is_new) entry->second = zone.add_cpu(call.cpu);
    VirtualCache& cache = zone.cache_of(entry->second);
    cache.unpack();
    const bool served = dispatch(zone, call.op, entry->second, items);
    cache.pack();
    return served;
  }

  static bool dispatch(Zone& zone, CallOp op, uint32_t cpu, std::span<void*> items) {
    if (op == CallOp::alloc) return (items[0] = zone.alloc(cpu)) != nullptr;
    if (op == CallOp::alloc_bulk) return zone.alloc_bulk(cpu, items);
    if (op == CallOp::alloc_uncached) return zone.alloc_uncached(cpu, items);
    if (op == CallOp::free) zone.free(cpu, items[0]);
    if (op == CallOp::free_bulk) zone.free_bulk(cpu, items);
    if (op == CallOp::free_uncached) zone.free_uncached(cpu, items);
    return true;
  }

  std::vector<Entry> zones_;
  std::vector<void*> items_;    // by handle
  std::vector<void*> in_hand_;  // the items of one call
  std::unordered_map<uint32_t, uint32_t> cpu_in_zone_;
};

}  // namespace zonesim

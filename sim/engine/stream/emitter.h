// Writes calls down, and delivers them in batches. To the router it is an allocator whose items are
// handles.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/engine/stream/memory_watch.h"
#include "sim/engine/stream/stream.h"

namespace zonesim {

class Emitter {
 public:
  Emitter(const Scenario& scenario, Delivery delivery, CallReceiver receiver)
      : delivery_(delivery), receiver_(std::move(receiver)), memory_(scenario.max_memory) {}

  // The source of each call's moment. It comes before all else.
  void watch(const RouterState& state) { state_ = &state; }
  void open_zone(StreamZone zone);
  uint32_t zones() const { return zones_.size(); }

  void* alloc(uint32_t cpu, uint32_t zone);
  void free(uint32_t cpu, uint32_t zone, void* item);
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return add_new_items(CallOp::alloc_bulk, cpu, zone, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    add_freed_items(CallOp::free_bulk, cpu, zone, items);
  }
  void rings_filled() { add_mark(CallOp::rings_filled); }
  void warmed_up();

  // A call of any kind, on one item or more. False if the receiver refused it.
  bool add_new_items(CallOp op, uint32_t cpu, uint32_t zone, std::span<void*> out);
  void add_freed_items(CallOp op, uint32_t cpu, uint32_t zone, std::span<void* const> items);

  void add_mark(CallOp op, uint32_t zone = 0, uint32_t first = 0);
  void pause(uint64_t counted_events);
  // Follows the calls of so many packets, or of a trace's call with so many items.
  void end_events(uint64_t count);
  // Returns false if the batch's last call was refused.
  bool deliver();

  bool has_had_enough() const { return has_had_enough_; }
  // The events that came before the end of the warm-up; 0 until then.
  uint64_t warm_up_events() const { return warm_up_events_; }

 private:
  struct Zone {
    const Places* places;
    bool may_refuse;
  };

  void append(CallOp op, uint32_t cpu, uint32_t zone, uint32_t count, uint32_t first);
  void append(CallOp op, uint32_t cpu, uint32_t zone, std::span<void* const> items);
  bool is_full() const;
  Handle new_handle();

  Delivery delivery_;
  CallReceiver receiver_;
  MemoryWatch memory_;
  const RouterState* state_ = nullptr;
  std::vector<Zone> zones_;
  CallBatch batch_;
  std::vector<Handle> spare_handles_;  // newest last, so that the players' tables stay warm
  uint64_t warm_up_events_ = 0;
  bool has_had_enough_ = false;
};

}  // namespace zonesim

// Writes calls down, and delivers them in batches. To the router it is an allocator whose items are
// handles.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/stream/memory_watch.h"
#include "sim/engine/stream/stream.h"

namespace zonesim {

class Emitter {
 public:
  Emitter(const Scenario& scenario, Delivery delivery, CallReceiver receiver);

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

  void add_mark(CallOp op, uint32_t zone = 0);
  void pause(uint64_t counted_events);
  // Follows the calls of so many packets, or of a trace's call with so many items.
  void end_events(uint64_t count) {
    memory_.advance(count);
    if (delivery_ == Delivery::each_event) deliver();
  }
  // Returns false if the batch's last call was refused.
  bool deliver();

  bool has_had_enough() const { return has_had_enough_; }
  // The events that came before the end of the warm-up; 0 until then.
  uint64_t warm_up_events() const { return warm_up_events_; }

 private:
  static constexpr Handle kNoHandle = UINT32_MAX;

  struct Zone {
    const Places* places;
    bool may_refuse;
  };

  void make_room();
  // These come after make_room().
  void append(CallOp op, uint32_t cpu, uint32_t zone, uint32_t count, uint32_t first);
  void append(CallOp op, uint32_t cpu, uint32_t zone, std::span<void* const> items);
  bool is_served(uint32_t zone) { return !zones_[zone].may_refuse || deliver(); }

  Handle new_handle();
  void recycle(void* item);

  Delivery delivery_;
  CallReceiver receiver_;
  MemoryWatch memory_;
  const RouterState* state_ = nullptr;
  std::vector<Zone> zones_;

  // The batch in hand.
  size_t size_ = 0;
  std::vector<Call> calls_;
  std::vector<Moment> moments_;
  std::vector<Handle> handles_;
  std::vector<StreamZone> new_zones_;

  // Spare handles form a list, newest first, so that the players' tables stay warm.
  Handle spare_ = kNoHandle;
  std::vector<Handle> next_spare_;  // by handle

  uint64_t warm_up_events_ = 0;
  bool has_had_enough_ = false;
};

}  // namespace zonesim

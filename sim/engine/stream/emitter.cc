#include "sim/engine/stream/emitter.h"

#include <algorithm>
#include <new>

namespace zonesim {
namespace {

// Enough that starting threads for a batch costs little beside playing it.
constexpr size_t kBatchEntries = 1 << 16;

constexpr Places kNowhere;

// An item is never null.
void* item_of(Handle handle) { return reinterpret_cast<void*>(uintptr_t{handle} + 1); }
Handle handle_of(void* item) { return reinterpret_cast<uintptr_t>(item) - 1; }

}  // namespace

inline Handle Emitter::new_handle() {
  if (spare_handles_.empty()) [[unlikely]] {
    if (batch_.handle_limit == UINT32_MAX) throw std::bad_alloc();
    return batch_.handle_limit++;
  }
  const Handle handle = spare_handles_.back();
  spare_handles_.pop_back();
  return handle;
}

inline bool Emitter::is_full() const {
  return batch_.calls.size() + batch_.handles.size() >= kBatchEntries;
}

[[gnu::always_inline]] inline void Emitter::append(CallOp op, uint32_t cpu, uint32_t zone,
                                                   uint32_t count, uint32_t first) {
  batch_.calls.emplace_back() = {count, first, static_cast<uint16_t>(cpu),
                                 static_cast<uint16_t>(zone), op};
  batch_.moments.push_back({state_->now_ns, state_->packets, *zones_[zone].places});
}

void Emitter::append(CallOp op, uint32_t cpu, uint32_t zone, std::span<void* const> items) {
  if (items.size() == 1) return append(op, cpu, zone, 1, handle_of(items[0]));
  const size_t first = batch_.handles.size();
  batch_.handles.resize(first + items.size());
  std::ranges::transform(items, &batch_.handles[first], handle_of);
  append(op, cpu, zone, items.size(), first);
}

void* Emitter::alloc(uint32_t cpu, uint32_t zone) {
  const Handle handle = new_handle();
  append(CallOp::alloc, cpu, zone, 1, handle);
  if ((!zones_[zone].may_refuse && !is_full()) || deliver()) [[likely]]
    return item_of(handle);
  spare_handles_.push_back(handle);
  return nullptr;
}

// A full batch waits for the next allocation, or the end of the events in hand.
void Emitter::free(uint32_t cpu, uint32_t zone, void* item) {
  append(CallOp::free, cpu, zone, 1, handle_of(item));
  spare_handles_.push_back(handle_of(item));
}

bool Emitter::add_new_items(CallOp op, uint32_t cpu, uint32_t zone, std::span<void*> out) {
  for (void*& item : out) item = item_of(new_handle());
  append(op, cpu, zone, out);
  if ((!zones_[zone].may_refuse && !is_full()) || deliver()) return true;
  for (void* const item : out) spare_handles_.push_back(handle_of(item));
  return false;
}

void Emitter::add_freed_items(CallOp op, uint32_t cpu, uint32_t zone,
                              std::span<void* const> items) {
  append(op, cpu, zone, items);
  spare_handles_.resize(spare_handles_.size() + items.size());
  std::ranges::transform(items, spare_handles_.rbegin(), handle_of);
}

void Emitter::open_zone(StreamZone zone) {
  zones_.push_back({zone.holds_buffers ? &state_->placed(zones()) : &kNowhere,
                    delivery_ == Delivery::limited_allocations && zone.limit != 0});
  add_mark(CallOp::zone_opens, zones() - 1, batch_.new_zones.size());
  batch_.new_zones.push_back(std::move(zone));
}

void Emitter::add_mark(CallOp op, uint32_t zone, uint32_t first) {
  batch_.calls.push_back({0, first, 0, static_cast<uint16_t>(zone), op});
  batch_.moments.push_back(
      {state_->now_ns, state_->packets, zone < zones() ? *zones_[zone].places : kNowhere});
}

void Emitter::warmed_up() {
  warm_up_events_ = state_->packets;
  for (uint32_t zone = 0; zone < zones(); ++zone) add_mark(CallOp::warmed_up, zone);
}

void Emitter::pause(uint64_t counted_events) {
  add_mark(CallOp::pause);
  batch_.moments.back().event = counted_events;
}

void Emitter::end_events(uint64_t count) {
  memory_.advance(count);
  if (delivery_ == Delivery::each_event || is_full()) deliver();
}

bool Emitter::deliver() {
  memory_.advance(batch_.calls.size() + batch_.handles.size());
  const Receipt receipt = has_had_enough_ ? Receipt::enough : receiver_(batch_);
  has_had_enough_ = receipt == Receipt::enough;
  batch_.calls.clear();
  batch_.moments.clear();
  batch_.handles.clear();
  batch_.new_zones.clear();
  return receipt != Receipt::refused;
}

}  // namespace zonesim

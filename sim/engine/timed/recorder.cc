// Recording calls. An item is a number, so one that outlives the recording costs no memory.
#include "sim/engine/timed/recorder.h"

#include <algorithm>
#include <cstdlib>

namespace zonesim {
namespace {

// An item's number encodes either its index among the recorded objects, or, if it was allocated
// outside the recording, the CPU that allocated it.
void* unrecorded_item(uintptr_t cpu) { return reinterpret_cast<void*>(cpu * 2 + 1); }
void* recorded_item(uintptr_t object) { return reinterpret_cast<void*>(object * 2 + 2); }
bool is_recorded(void* item) { return reinterpret_cast<uintptr_t>(item) % 2 == 0; }
uint32_t cpu_or_object(void* item) { return (reinterpret_cast<uintptr_t>(item) - 1) / 2; }

int32_t& entry(std::vector<int32_t>& table, uint32_t index, int32_t initial) {
  if (index >= table.size()) table.resize(index + 1, initial);
  return table[index];
}

}  // namespace

Recorder::Recorder(uint32_t max_threads, uint32_t max_calls)
    : max_threads_(max_threads), max_calls_(std::min(max_calls, kMaxWindowCalls)) {}

void* Recorder::alloc(uint32_t cpu, uint32_t zone) {
  void* item = nullptr;
  add_alloc(cpu, zone, {&item, 1}, /*is_bulk=*/false);
  return item;
}

void Recorder::free(uint32_t cpu, uint32_t zone, void* item) {
  add_free(cpu, zone, {&item, 1}, /*is_bulk=*/false);
}

bool Recorder::alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> items) {
  add_alloc(cpu, zone, items, /*is_bulk=*/true);
  return true;
}

void Recorder::free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
  add_free(cpu, zone, items, /*is_bulk=*/true);
}

void* Recorder::adopt(uint32_t cpu, uint32_t /*zone*/) { return unrecorded_item(cpu); }

void Recorder::add_alloc(uint32_t cpu, uint32_t zone, std::span<void*> items, bool is_bulk) {
  if (!add_call(cpu, zone, items.size(), /*is_free=*/false, is_bulk)) {
    std::ranges::fill(items, unrecorded_item(cpu));
    return;
  }
  const Recording::Call& call = recording_.calls.back();
  for (void*& item : items) {
    item = recorded_item(recording_.objects.size());
    recording_.operands.push_back(recording_.objects.size());
    recording_.objects.push_back(
        {.thread = call.thread, .zone = call.zone, .allocated = true, .freed = false});
    count_live(recording_.objects.back(), +1);
  }
}

void Recorder::add_free(uint32_t cpu, uint32_t zone, std::span<void* const> items, bool is_bulk) {
  if (!add_call(cpu, zone, items.size(), /*is_free=*/true, is_bulk)) return;
  for (void* item : items) {
    const uint32_t object = is_recorded(item) ? cpu_or_object(item) : recording_.objects.size();
    if (!is_recorded(item)) {
      recording_.objects.push_back({.thread = thread_of(cpu_or_object(item)),
                                    .zone = recording_.calls.back().zone,
                                    .allocated = false,
                                    .freed = false});
    }
    recording_.objects[object].freed = true;
    recording_.operands.push_back(object);
    count_live(recording_.objects[object], -1);
  }
}

bool Recorder::add_call(uint32_t cpu, uint32_t zone, size_t count, bool is_free, bool is_bulk) {
  if (!started_ || full_) return false;
  // At worst the call adds `count` to the imbalance, and closing the loop takes one call for each
  // object of imbalance.
  const uint64_t closing = imbalance_ + count;
  const uint64_t calls = recording_.calls.size() + recording_.calls_left_out;
  full_ = calls + 1 + closing > max_calls_ ||
          recording_.operands.size() + count + closing > kMaxWindowOperands;
  if (full_) return false;

  int32_t& own_zone = entry(zone_of_input_, zone, -1);
  if (own_zone < 0) {
    if (recording_.input_zones.size() == kMaxWindowZones) {
      ++recording_.calls_left_out;
      return false;
    }
    own_zone = recording_.input_zones.size();
    recording_.input_zones.push_back(zone);
  }
  recording_.calls.push_back({.count = static_cast<uint32_t>(count),
                              .thread = thread_of(cpu),
                              .zone = static_cast<uint8_t>(own_zone),
                              .is_free = is_free,
                              .is_bulk = is_bulk});
  return true;
}

uint16_t Recorder::thread_of(uint32_t cpu) {
  int32_t& thread = entry(thread_of_cpu_, cpu, -1);
  if (thread < 0) {
    thread = recording_.input_cpus++ % max_threads_;
    recording_.threads = std::min(recording_.input_cpus, max_threads_);
  }
  return thread;
}

void Recorder::count_live(const Recording::Object& object, int change) {
  int32_t& growth = entry(growth_, object.thread * kMaxWindowZones + object.zone, 0);
  imbalance_ -= std::abs(growth);
  growth += change;
  imbalance_ += std::abs(growth);
}

}  // namespace zonesim

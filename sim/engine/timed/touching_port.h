// Uses each item as the stack would, around any allocator's calls.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "sim/engine/timed/item_sizes.h"
#include "sim/engine/timed/replayer.h"
#include "sim/engine/timed/subjects.h"

namespace zonesim {

inline constexpr size_t kCodeShifts = 4;

// The same code serves every row, so that rows differ in the allocator alone. The replayer itself
// writes each item's first line at its allocation, and reads it at its free.
template <class Calls, size_t kShift>
class TouchingPort {
 public:
  TouchingPort(Calls calls, const TimedZone& zone)
      : calls_(calls),
        zeroed_bytes_(zone.zeroed ? zone.size : 0),
        written_at_alloc_(zone.zeroed ? Lines() : beyond_first(zone.touches.written_at_alloc)),
        read_at_free_(beyond_first(zone.touches.read_at_free)),
        written_at_free_(zone.touches.written_at_free) {}

  // Moves the loop that follows to another place within a 64-byte line.
  [[gnu::always_inline]] static void shift_code() {
    asm volatile(".balign 64\n.rept %c0\nnop\n.endr" : : "i"(16 * kShift));
  }

  [[gnu::always_inline]] void* alloc() {
    void* const item = calls_.alloc();
    if (item != nullptr) fill(item);
    return item;
  }
  [[gnu::always_inline]] void free(void* item) {
    finish(item);
    calls_.free(item);
  }
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> items) {
    if (!calls_.alloc_bulk(items)) return false;
    for (void* item : items) fill(item);
    return true;
  }
  [[gnu::always_inline]] void free_bulk(std::span<void*> items) {
    for (void* item : items) finish(item);
    calls_.free_bulk(items);
  }

 private:
  using Lines = std::span<const uint32_t>;

  static Lines beyond_first(Lines lines) {
    return lines.subspan(!lines.empty() && lines[0] == 0 ? 1 : 0);
  }
  static volatile uint8_t& byte(void* item, uint32_t offset) {
    return static_cast<uint8_t*>(item)[offset];
  }

  [[gnu::always_inline]] void fill(void* item) const {
    if (zeroed_bytes_ != 0) std::memset(item, 0, zeroed_bytes_);
    for (const uint32_t offset : written_at_alloc_) byte(item, offset) = 1;
  }
  [[gnu::always_inline]] void finish(void* item) const {
    for (const uint32_t offset : read_at_free_) {
      [[maybe_unused]] const uint8_t seen = byte(item, offset);
    }
    for (const uint32_t offset : written_at_free_) byte(item, offset) = byte(item, offset) + 1;
  }

  Calls calls_;
  size_t zeroed_bytes_;
  Lines written_at_alloc_;
  Lines read_at_free_;
  Lines written_at_free_;
};

// `calls` are by thread, and then by zone.
template <class Calls, size_t kShift = 0>
double replay_touching(const Experiment& experiment, const std::vector<Calls>& calls,
                       size_t round) {
  if constexpr (kShift + 1 < kCodeShifts) {
    if (round % kCodeShifts != kShift)
      return replay_touching<Calls, kShift + 1>(experiment, calls, round);
  }
  std::vector<TouchingPort<Calls, kShift>> ports;
  ports.reserve(calls.size());
  for (const Calls& one : calls)
    ports.emplace_back(one, experiment.zones[ports.size() % experiment.zones.size()]);
  return Replayer<TouchingPort<Calls, kShift>>(experiment.window, experiment.cores, ports)
      .sample(experiment.warm_laps, experiment.laps);
}

// With Through::model.
double sample_model(const Experiment& experiment, std::span<const PolicySpec> policies,
                    Arena& arena, size_t round);

}  // namespace zonesim

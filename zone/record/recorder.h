// The process's one recording, and how a call gets into it.
#pragma once

#include <uzone/zone/record/call_queue.h>
#include <uzone/zone/record/clock.h>
#include <uzone/zone/record/format.h>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace uzone::internal::trace {

// The library calls it as it is loaded, and later calls do nothing. The handlers take no lock.
void register_fork_handlers();

// A cap of 0 is the default. Throws std::invalid_argument, std::system_error or std::bad_alloc.
void start(std::string_view file, uint64_t cap);
// On its first call in a process, starts the recording that UZONE_RECORD asks for, and returns
// whether it did. If that fails, it prints why.
bool start_from_environment() noexcept;
// Returns how many calls were lost. The process's exit calls it too.
uint64_t stop() noexcept;

// join() returns the number by which the calls below know the zone. The name is a separate argument
// so that it is copied in here, where a lack of memory can be handled.
uint16_t join(Zone zone, std::string_view name) noexcept;
void leave(uint16_t zone) noexcept;

extern constinit thread_local CallQueue* own_queue;

enum class Timing : uint8_t {
  // A cheap reading of the clock. It will do for a free, which is recorded before it is made, and
  // for an allocation that hit in its cache.
  loose,
  // A fenced reading, for an allocation whose item another CPU may have freed a moment ago.
  after_loads,
};

[[gnu::cold]] void record_slow(uint16_t zone, uint16_t cpu, uint8_t kind, size_t items);
// The same as record(), but it never waits, and so may lose the call.
void record_in_handler(uint16_t zone, uint16_t cpu, uint8_t op);

[[gnu::always_inline]] inline bool try_to_queue(CallQueue& queue, uint16_t zone, uint16_t cpu,
                                                uint8_t kind, uint32_t items, Timing timing) {
  queue.is_pushing.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const uint64_t tick = timing == Timing::loose ? Clock::loose() : Clock::after_loads();
  if (items != 1) kind |= kBulk;
  const bool done = queue.push({tick, items, kind, cpu, zone});
  std::atomic_signal_fence(std::memory_order_seq_cst);
  queue.is_pushing.store(false, std::memory_order_relaxed);
  return done;
}

// `kind` is an op, perhaps with kUncached. This waits a while if the file is slow.
[[gnu::always_inline]] inline void record(uint16_t zone, uint16_t cpu, uint8_t kind, size_t items,
                                          Timing timing) {
  CallQueue* const queue = own_queue;
  if (queue == nullptr || items > kMostCount ||
      !try_to_queue(*queue, zone, cpu, kind, items, timing)) [[unlikely]] {
    record_slow(zone, cpu, kind, items);
  }
}

}  // namespace uzone::internal::trace

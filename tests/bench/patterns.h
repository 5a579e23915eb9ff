// The timed loops. Every subject compiles these same loops around its own Port: a small handle with
// Zone's four calls. A loop is cut into polls, for a Port that has something to open for each.
#pragma once

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "sim/engine/timed/pinned.h"
#include "tests/bench/case.h"

namespace bench {

// After this, the compiler must assume that something unseen reads the pointer, and all memory. So
// it cannot cancel a free against an allocation, or keep a cache in registers from call to call.
[[gnu::always_inline]] inline void escape(const void* pointer) {
  asm volatile("" : : "r"(pointer) : "memory");
}

[[noreturn, gnu::cold]] inline void out_of_items() {
  std::fputs("bench: an allocation failed\n", stderr);
  std::abort();
}

// What one poll makes its calls on.
template <class Port>
[[gnu::always_inline]] inline decltype(auto) open_poll(Port& port) {
  if constexpr (requires { port.open_poll(); }) {
    return port.open_poll();
  } else {
    return (port);
  }
}

template <class Port>
[[gnu::always_inline]] inline void* alloc_and_write(Port& port) {
  void* const item = port.alloc();
  if (item == nullptr) out_of_items();
  *static_cast<char*>(item) = 1;
  escape(item);
  return item;
}

template <class Port>
[[gnu::always_inline]] inline void free_item(Port& port, void* item) {
  port.free(item);
  escape(item);
}

template <class Port>
[[gnu::noinline]] void run_pairs(Port port, uint64_t laps) {
  for (; laps > 0; --laps) {
    auto&& poll = open_poll(port);
    for (size_t i = 0; i < kBurst; ++i) free_item(poll, alloc_and_write(poll));
  }
}

template <class Port>
[[gnu::noinline]] void run_refusals(Port port, uint64_t laps) {
  for (; laps > 0; --laps) {
    auto&& poll = open_poll(port);
    for (size_t i = 0; i < kBurst; ++i) {
      if (poll.alloc() != nullptr) std::abort();
      escape(nullptr);
    }
  }
}

template <class Port>
[[gnu::noinline]] void run_bursts(Port port, uint64_t laps) {
  alignas(64) std::array<void*, kBurst> items;
  escape(items.data());
  for (; laps > 0; --laps) {
    auto&& poll = open_poll(port);
    for (void*& item : items) item = alloc_and_write(poll);
    for (void* item : items) free_item(poll, item);
  }
}

template <class Port>
[[gnu::noinline]] void run_bulks(Port port, std::span<const int16_t> lengths, uint64_t laps) {
  alignas(64) std::array<void*, kLongestBulk> items;
  for (; laps > 0; --laps) {
    for (const size_t length : lengths) {
      auto&& poll = open_poll(port);
      if (!poll.alloc_bulk({items.data(), length})) out_of_items();
      escape(items.data());
      poll.free_bulk({items.data(), length});
      escape(items.data());
    }
  }
}

template <class Port>
[[gnu::noinline]] void run_shaper(Port port, std::span<const int16_t> steps, uint64_t laps) {
  alignas(64) std::array<void*, kDeepestQueue> queue;
  escape(queue.data());
  size_t head = 0;
  size_t tail = 0;
  for (; laps > 0; --laps) {
    for (int step : steps) {
      auto&& poll = open_poll(port);
      for (; step > 0; --step) queue[tail++ % kDeepestQueue] = alloc_and_write(poll);
      for (; step < 0; ++step) free_item(poll, queue[head++ % kDeepestQueue]);
    }
  }
}

// A ring from one core to another. Each side looks at the other's index only when it has to.
struct HandOver {
  using Bulk = std::array<void*, kBurst>;

  alignas(128) std::atomic<uint64_t> sent = 0;
  alignas(128) std::atomic<uint64_t> received = 0;
  alignas(128) std::array<Bulk, kHandOverBulks> bulks;
};

template <class Port>
[[gnu::noinline]] void run_producer(Port port, HandOver& ring, size_t length, uint64_t laps) {
  alignas(64) HandOver::Bulk items = {};
  for (uint64_t lap = 0, room_until = 0; lap < laps; ++lap) {
    if (!open_poll(port).alloc_bulk({items.data(), length})) out_of_items();
    escape(items.data());
    for (uint64_t turn = 0; lap == room_until; ++turn) {
      if (turn > 0) zonesim::back_off(turn);
      room_until = ring.received.load(std::memory_order_acquire) + kHandOverBulks;
    }
    ring.bulks[lap % kHandOverBulks] = items;
    ring.sent.store(lap + 1, std::memory_order_release);
  }
}

template <class Port>
[[gnu::noinline]] void run_consumer(Port port, HandOver& ring, size_t length, uint64_t laps) {
  alignas(64) HandOver::Bulk items;
  for (uint64_t lap = 0, sent = 0; lap < laps; ++lap) {
    for (uint64_t turn = 0; lap == sent; ++turn) {
      if (turn > 0) zonesim::back_off(turn);
      sent = ring.sent.load(std::memory_order_acquire);
    }
    items = ring.bulks[lap % kHandOverBulks];
    ring.received.store(lap + 1, std::memory_order_release);
    escape(items.data());
    open_poll(port).free_bulk({items.data(), length});
  }
}

}  // namespace bench

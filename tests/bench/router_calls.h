// Plays a one-CPU window of the router model. Each zone has calls of its own, as in a real router.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "sim/engine/timed/window.h"
#include "tests/bench/patterns.h"

namespace bench {

inline constexpr size_t kNetgraphZones = 3;

class RouterCalls {
 public:
  using Step = zonesim::Step;

  explicit RouterCalls(const zonesim::Window& window)
      : cells_(window.cells), bulk_(window.longest_bulk) {}

  // There is one port, or kNetgraphZones.
  template <class Port>
  void run(std::span<Port> ports, std::span<const Step> program,
           std::span<const uint32_t> poll_ends, uint64_t laps) {
    for (; laps > 0; --laps) {
      if (ports.size() == 1) {
        run_lap(ports[0], program.data(), poll_ends);
      } else {
        run_lap(ports[0], ports[1], ports[2], program.data(), poll_ends);
      }
    }
  }

 private:
  template <class Port>
  [[gnu::noinline]] void run_lap(Port port, const Step* program, std::span<const uint32_t> ends) {
    void** const cells = cells_.data();
    const Step* next = program;
    for (const uint32_t end : ends) {
      auto&& poll = open_poll(port);
      while (next != program + end) call(poll, next, cells);
    }
  }

  template <class Port>
  [[gnu::noinline]] void run_lap(Port first, Port second, Port third, const Step* program,
                                 std::span<const uint32_t> ends) {
    void** const cells = cells_.data();
    const Step* next = program;
    for (const uint32_t end : ends) {
      auto&& zone0 = open_poll(first);
      auto&& zone1 = open_poll(second);
      auto&& zone2 = open_poll(third);
      while (next != program + end) {
        if (next->zone == 2) {
          call(zone2, next, cells);
        } else if (next->zone == 1) {
          call(zone1, next, cells);
        } else {
          call(zone0, next, cells);
        }
      }
    }
  }

  template <class Poll>
  [[gnu::always_inline]] void call(Poll& poll, const Step*& next, void** cells) {
    const Step step = *next++;
    if (step.kind == Step::alloc) {
      void* const item = poll.alloc();
      if (item == nullptr) out_of_items();
      put(cells, step.value, item);
    } else if (step.kind == Step::free) {
      poll.free(take(cells, step.value));
    } else if (const std::span items(bulk_.data(), step.value); step.kind == Step::alloc_bulk) {
      if (!poll.alloc_bulk(items)) out_of_items();
      for (void* item : items) put(cells, next++->value, item);
    } else {
      for (void*& item : items) item = take(cells, next++->value);
      poll.free_bulk(items);
    }
  }

  // An item's first word is written at its allocation and checked at its free.

  [[gnu::always_inline]] static void put(void** cells, zonesim::ItemHeader cell, void* item) {
    std::memcpy(item, &cell, sizeof cell);
    cells[cell] = item;
    escape(item);
  }

  [[gnu::always_inline]] static void* take(void** cells, zonesim::ItemHeader cell) {
    void* const item = cells[cell];
    escape(item);
    if (std::memcmp(item, &cell, sizeof cell) != 0) had_two_owners();
    return item;
  }

  [[noreturn, gnu::cold]] static void had_two_owners() {
    std::fputs("bench: an item had two owners\n", stderr);
    std::abort();
  }

  std::vector<void*> cells_;
  std::vector<void*> bulk_;
};

}  // namespace bench

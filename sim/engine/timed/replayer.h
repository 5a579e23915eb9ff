// Runs a window's programs on pinned threads, against any allocator.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/window.h"

namespace zonesim {

// A Port is how one thread reaches one zone: alloc, free, alloc_bulk and free_bulk, as in Zone.
template <class Port>
class Replayer {
 public:
  // Thread i runs on cores[i] and calls ports[i * zones + zone]. The arguments must outlive this.
  Replayer(const Window& window, std::span<const int> cores, std::span<Port> ports)
      : window_(window),
        cores_(cores),
        ports_(ports),
        blocks_(window.cells / kCellsPerBlock + 1),
        bulks_(cores.size(), std::vector<void*>(window.longest_bulk + kCellsPerBlock)) {}

  // These run the three phases. Each throws CannotMeasure if an allocation fails, and then leaves
  // items live.
  void set_up() { run(window_.setup, 1); }
  std::chrono::nanoseconds run_laps(uint64_t laps) { return run(window_.lap, laps); }
  void tear_down() { run(window_.teardown, 1); }

  // Runs all three phases on one set of threads, with untimed laps before the timed ones. Returns
  // the processor time of a lap, summed over the threads. If a thread lost its core during the
  // timed laps, the others ran without contention meanwhile, so the laps are timed again, a few
  // times at most.
  double sample(uint64_t warm_laps, uint64_t laps) {
    constexpr int kMostTries = 4;
    std::vector<ThreadTime> times(cores_.size());
    run_threads([&](size_t thread) {
      uint64_t meetings = 0;
      run_thread(thread, window_.setup[thread], 1);
      if (!meet(meetings)) return;
      run_thread(thread, window_.lap[thread], warm_laps);
      for (int tries = 0; tries < kMostTries; ++tries) {
        if (!meet(meetings)) return;
        const ThreadTime start = ThreadTime::now();
        run_thread(thread, window_.lap[thread], laps);
        times[thread] = ThreadTime::now() - start;
        if (!meet(meetings)) return;
        if (std::ranges::none_of(times, &ThreadTime::lost_its_core)) break;
      }
      run_thread(thread, window_.teardown[thread], 1);
    });
    double busy_ns = 0;
    for (const ThreadTime& time : times) busy_ns += static_cast<double>(time.busy.count());
    return busy_ns / static_cast<double>(laps);
  }

 private:
  using Cell = std::atomic<void*>;
  struct alignas(kCellsPerBlock * sizeof(Cell)) Block {
    Cell cells[kCellsPerBlock] = {};
  };
  enum class Failure : uint8_t { none, out_of_memory, item_overwritten };

  std::chrono::nanoseconds run(const std::vector<Program>& programs, uint64_t laps) {
    return run_threads([&](size_t thread) { run_thread(thread, programs[thread], laps); });
  }

  std::chrono::nanoseconds run_threads(const std::function<void(size_t thread)>& work) {
    arrivals_ = 0;
    const auto elapsed = run_pinned(cores_, work, enter_thread<Port>);
    if (failure_ == Failure::out_of_memory) throw CannotMeasure("a zone ran out of memory");
    if (failure_ == Failure::item_overwritten) throw std::logic_error("an item had two owners");
    return elapsed;
  }

  // Waits until every thread has come as far. False after a failure on any.
  bool meet(uint64_t& meetings) {
    const uint64_t all = ++meetings * cores_.size();
    ++arrivals_;
    for (uint64_t turn = 0; arrivals_ < all && failure_ == Failure::none; ++turn) back_off(turn);
    return failure_ == Failure::none;
  }

  // The timed loop. Members are copied to locals, because the compiler must assume that a write to
  // an item changes them.
  [[gnu::noinline]] void run_thread(size_t thread, std::span<const Step> program, uint64_t laps) {
    if constexpr (requires { Port::shift_code(); }) Port::shift_code();
    Port* const ports = ports_.data() + thread * window_.peak_live.size();
    Cell* const cells = reinterpret_cast<Cell*>(blocks_.data());
    void** const bulk = bulks_[thread].data();
    const Step* const end = program.data() + program.size();

    for (; laps > 0; --laps) {
      for (const Step* next = program.data(); next != end;) {
        const Step step = *next++;
        Port& port = ports[step.zone];
        if (step.kind == Step::alloc) {
          void* const item = port.alloc();
          if (item == nullptr) [[unlikely]]
            return fail(Failure::out_of_memory);
          if (!put(cells, step.value, item)) return;
        } else if (step.kind == Step::free) {
          void* const item = take(cells, step.value);
          if (item == nullptr) return;
          port.free(item);
        } else if (const std::span items(bulk, step.value); step.kind == Step::alloc_bulk) {
          if (!port.alloc_bulk(items)) [[unlikely]]
            return fail(Failure::out_of_memory);
          for (void* item : items) {
            if (!put(cells, next++->value, item)) return;
          }
        } else {
          for (void*& item : items) {
            item = take(cells, next++->value);
            if (item == nullptr) return;
          }
          port.free_bulk(items);
        }
      }
    }
  }

  // Leaves an allocated item in its cell. False after a failure on any thread.
  [[gnu::always_inline]] bool put(Cell* cells, ItemHeader index, void* item) {
    std::memcpy(item, &index, sizeof index);
    Cell& cell = cells[index];
    if (cell.load(std::memory_order_relaxed) != nullptr) [[unlikely]] {
      if (!wait(cell, /*until_full=*/false)) return false;
    }
    cell.store(item, std::memory_order_release);
    return true;
  }

  // Fetches an item to free from its cell. Null after a failure on any thread.
  [[gnu::always_inline]] void* take(Cell* cells, ItemHeader index) {
    Cell& cell = cells[index];
    void* item = cell.load(std::memory_order_acquire);
    if (item == nullptr) [[unlikely]] {
      if (!wait(cell, /*until_full=*/true)) return nullptr;
      item = cell.load(std::memory_order_acquire);
    }
    cell.store(nullptr, std::memory_order_relaxed);
    if (std::memcmp(item, &index, sizeof index) != 0) [[unlikely]] {
      fail(Failure::item_overwritten);
      return nullptr;
    }
    return item;
  }

  [[gnu::noinline]] bool wait(const Cell& cell, bool until_full) const {
    for (uint64_t turn = 0; (cell.load(std::memory_order_relaxed) != nullptr) != until_full;
         ++turn) {
      if (failure_.load(std::memory_order_relaxed) != Failure::none) return false;
      back_off(turn);
    }
    return true;
  }

  [[gnu::cold, gnu::noinline]] void fail(Failure failure) { failure_ = failure; }

  const Window& window_;
  std::span<const int> cores_;
  std::span<Port> ports_;
  std::vector<Block> blocks_;
  std::vector<std::vector<void*>> bulks_;  // by thread; padded, so as to share no cache line
  std::atomic<uint64_t> arrivals_ = 0;
  std::atomic<Failure> failure_ = Failure::none;
};

}  // namespace zonesim

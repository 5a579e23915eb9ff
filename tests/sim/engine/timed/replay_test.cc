// Recording, closing and replaying, against an allocator that keeps books.
#include <criterion/criterion.h>
#include <sched.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/base/random.h"
#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/recorder.h"
#include "sim/engine/timed/replayer.h"
#include "sim/engine/timed/window.h"

namespace zonesim {
namespace {

struct Books {
  std::atomic<int64_t> live = 0;
  std::atomic<int64_t> peak = 0;
  std::atomic<int64_t> calls = 0;
  std::atomic<int64_t> crossings = 0;  // frees by a thread other than the allocating one
  std::atomic<int64_t> wrong_zone = 0;
  int64_t limit = INT64_MAX;
};

struct BookPort {
  struct Item {
    ItemHeader header;
    size_t thread;
    size_t zone;
  };

  void* alloc() {
    void* item = nullptr;
    return alloc_bulk({&item, 1}) ? item : nullptr;
  }
  void free(void* item) { free_bulk({&item, 1}); }

  bool alloc_bulk(std::span<void*> items) {
    ++books->calls;
    const int64_t live = books->live += items.size();
    if (live > books->limit) return false;
    if (live > books->peak) books->peak = live;
    for (void*& item : items) item = pool.emplace_back(new Item{0, thread, zone}).get();
    return true;
  }

  void free_bulk(std::span<void* const> items) {
    ++books->calls;
    books->live -= items.size();
    for (void* pointer : items) {
      Item& item = *static_cast<Item*>(pointer);
      books->crossings += item.thread != thread;
      books->wrong_zone += item.zone != zone;
      item.header = ~ItemHeader{0};  // so that the replayer notices a second free
    }
  }

  Books* books;
  size_t thread;
  size_t zone;
  std::vector<std::unique_ptr<Item>> pool;
};

// Threads share cores where there are too few, so that every test runs on any machine.
std::vector<int> cores_for(const Window& window) {
  const std::vector<int> available = cores_to_time_on();
  std::vector<int> cores(window.lap.size());
  for (size_t i = 0; i < cores.size(); ++i) cores[i] = available[i % available.size()];
  return cores;
}

// Replays, and checks what is true of every window.
void replay(const Window& window, uint64_t laps, Books& books) {
  const std::vector<int> cores = cores_for(window);
  std::vector<BookPort> ports;
  for (size_t thread = 0; thread < cores.size(); ++thread) {
    for (size_t zone = 0; zone < window.peak_live.size(); ++zone) {
      ports.push_back({&books, thread, zone, {}});
    }
  }
  Replayer<BookPort> replayer(window, cores, ports);
  replayer.set_up();
  const int64_t carried = books.live;
  books.calls = 0;
  replayer.run_laps(laps);
  cr_assert_eq(books.calls, static_cast<int64_t>(laps * window.calls));
  cr_assert_eq(books.live, carried);
  replayer.tear_down();
  cr_assert_eq(books.live, 0);
  cr_assert_eq(books.wrong_zone, 0);
}

// A recorder that is called as an allocator is. It never uses a handle twice.
struct Rig : Recorder {
  using Recorder::Recorder;

  void start() { add({0, 0, 0, 0, CallOp::rings_filled}, {}); }
  Handle alloc(uint32_t cpu, uint32_t zone) { return take_one(CallOp::alloc, cpu, zone); }
  Handle adopt(uint32_t cpu, uint32_t zone) { return take_one(CallOp::adopt, cpu, zone); }
  void free(uint32_t cpu, uint32_t zone, Handle item) { call(CallOp::free, cpu, zone, {&item, 1}); }
  void alloc_bulk(uint32_t cpu, uint32_t zone, std::span<Handle> items) {
    for (Handle& item : items) item = handles++;
    call(CallOp::alloc_bulk, cpu, zone, items);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<const Handle> items) {
    call(CallOp::free_bulk, cpu, zone, items);
  }

  Handle take_one(CallOp op, uint32_t cpu, uint32_t zone) {
    call(op, cpu, zone, {&handles, 1});
    return handles++;
  }
  void call(CallOp op, uint16_t cpu, uint16_t zone, std::span<const Handle> items) {
    add({static_cast<uint32_t>(items.size()), 0, cpu, zone, op}, items);
  }

  Handle handles = 0;
};

Rig started_recorder(uint32_t threads, uint32_t max_calls = kMaxWindowCalls) {
  Rig recorder(threads, max_calls);
  recorder.start();
  return recorder;
}

Window pipeline(int items) {
  Rig recorder = started_recorder(2);
  for (int i = 0; i < items; ++i) recorder.free(1, 0, recorder.alloc(0, 0));
  return close_window(recorder.recording());
}

TestSuite(replay, .timeout = 50);

Test(replay, a_ring_in_its_steady_state_needs_no_closing_calls) {
  Rig recorder(1, kMaxWindowCalls);
  std::vector<Handle> ring(100);
  recorder.alloc_bulk(0, 0, ring);
  recorder.start();
  for (size_t i = 0; i < 1000; ++i) {
    recorder.free(0, 0, ring[i % 100]);
    ring[i % 100] = recorder.alloc(0, 0);
  }
  const Window window = close_window(recorder.recording());
  cr_assert_eq(window.calls, 2000);
  cr_assert_eq(window.closing_calls, 0);
  cr_assert_eq(window.setup[0].size(), 100);
  cr_assert_eq(window.peak_live[0], 100);

  Books books;
  replay(window, 3, books);
  cr_assert_eq(books.peak, 100);
}

Test(replay, growth_and_shrinkage_are_closed_in_calls_of_the_zones_own_size) {
  Rig recorder = started_recorder(1);
  std::vector<Handle> bulk(8);
  for (int i = 0; i < 3; ++i) recorder.alloc_bulk(0, 0, bulk);
  recorder.alloc(0, 0);
  for (int i = 0; i < 5; ++i) recorder.free(0, 1, recorder.adopt(0, 1));
  const Window window = close_window(recorder.recording());
  cr_assert_eq(window.closing_calls, 4 + 5);  // frees of 8, 8, 8 and 1; five single allocations
  Books books;
  replay(window, 4, books);
}

Test(replay, a_pipelines_items_cross_threads_and_its_producer_stays_near) {
  Books books;
  replay(pipeline(5000), 4, books);
  cr_assert_eq(books.crossings, 20000);
  // The cells, and one item in each thread's hands.
  cr_assert_leq(books.peak, kHandOverSlack + 1 + 2);
}

Test(replay, a_failed_allocation_stops_the_thread_that_waits_for_it) {
  Books books;
  books.limit = 0;
  cr_assert_throw(replay(pipeline(10), 1, books), CannotMeasure);
}

Test(replay, an_item_handed_out_twice_is_noticed) {
  struct OneItemPort {
    void* alloc() { return &item; }
    void free(void*) {}
    bool alloc_bulk(std::span<void*>) { return false; }
    void free_bulk(std::span<void*>) {}
    ItemHeader item = 0;
  } port;
  Rig recorder = started_recorder(1);
  recorder.alloc(0, 0);
  recorder.alloc(0, 0);
  const Window window = close_window(recorder.recording());
  const std::vector<int> cores = cores_for(window);
  Replayer<OneItemPort> replayer(window, cores, {&port, 1});
  cr_assert_throw(replayer.run_laps(1), std::logic_error);
}

// Any CPU frees anything, singly or in bulk; the window opens and ends in mid-flow.
Test(replay, random_traffic_loops_without_deadlock_or_loss) {
  constexpr uint32_t kCpus = 5;
  constexpr uint32_t kZones = 3;
  for (uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const uint32_t max_calls = random.between(100, 2000);
    const uint64_t alloc_percent = random.between(35, 65);
    Rig recorder(1 + seed % 4, max_calls);
    std::vector<Handle> live[kZones];
    for (int call = 0; !recorder.full(); ++call) {
      if (call == 200) recorder.start();
      const uint32_t cpu = random.below(kCpus) * 7;
      const uint32_t zone = random.below(kZones);
      std::vector<Handle> items(random.below(4) == 0 ? random.between(2, 20) : 1);
      if (random.below(100) < alloc_percent) {
        if (items.size() == 1) items[0] = recorder.alloc(cpu, zone);
        if (items.size() > 1) recorder.alloc_bulk(cpu, zone, items);
        live[zone].insert(live[zone].end(), items.begin(), items.end());
        continue;
      }
      for (Handle& item : items) {
        if (live[zone].empty()) live[zone].push_back(recorder.adopt(cpu, zone));
        std::swap(live[zone][random.below(live[zone].size())], live[zone].back());
        item = live[zone].back();
        live[zone].pop_back();
      }
      items.size() == 1 ? recorder.free(cpu, zone, items[0]) : recorder.free_bulk(cpu, zone, items);
    }
    const Window window = close_window(recorder.recording());
    cr_assert_leq(window.calls, max_calls);
    cr_assert_leq(window.lap.size(), 1 + seed % 4);
    Books books;
    replay(window, 3, books);
  }
}

Test(recorder, closing_calls_count_towards_the_limit) {
  Rig recorder = started_recorder(1, 100);
  for (int i = 0; i < 1000; ++i) recorder.alloc(0, 0);
  const Window window = close_window(recorder.recording());
  cr_assert_eq(window.calls, 100);
  cr_assert_eq(window.closing_calls, 50);
}

Test(recorder, long_bulks_end_the_recording_early) {
  Rig recorder = started_recorder(1);
  std::vector<Handle> bulk(100'000);
  for (int i = 0; i < 15; ++i) {
    recorder.alloc_bulk(0, 0, bulk);
    recorder.free_bulk(0, 0, bulk);
  }
  cr_assert(recorder.full());
  cr_assert_leq(recorder.recording().operands.size(), kMaxWindowOperands);
}

Test(pinned, each_thread_runs_on_its_core) {
  const std::vector<int> cores = cores_to_time_on();
  std::vector<int> ran_on(cores.size(), -1);
  run_pinned(cores, [&](size_t thread) { ran_on[thread] = sched_getcpu(); });
  cr_assert(ran_on == cores);
}

Test(pinned, nothing_runs_if_one_core_is_missing) {
  const int cores[] = {cores_to_time_on()[0], 16'000};
  std::atomic<int> ran = 0;
  cr_assert_throw(run_pinned(cores, [&](size_t) { ++ran; }), CannotMeasure);
  cr_assert_eq(ran, 0);
}

}  // namespace
}  // namespace zonesim

// A stand-in allocator that records the calls made on it, up to a limit. Its items are only
// numbers. The recording becomes the *window* of calls that the timed engine replays in a loop.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace zonesim {

// Limits that keep a recording's time and memory small, whatever the input.
inline constexpr uint32_t kMaxWindowCalls = 1'000'000;
inline constexpr uint32_t kMaxWindowOperands = 2'000'000;  // objects allocated, plus objects freed
inline constexpr uint32_t kMaxWindowZones = 256;

// Threads and zones are numbered from 0 in order of first appearance.
struct Recording {
  struct Call {
    uint32_t count;  // its operands follow those of the call before
    uint16_t thread;
    uint8_t zone;
    bool is_free;
    bool is_bulk;
  };
  struct Object {
    uint16_t thread;  // that allocated it
    uint8_t zone;
    bool allocated;  // within the recording
    bool freed;
  };

  std::vector<Call> calls;
  std::vector<uint32_t> operands;  // indices into `objects`
  std::vector<Object> objects;
  std::vector<uint32_t> input_zones;  // the input's number for each zone
  uint32_t threads = 0;
  uint32_t input_cpus = 0;      // that were folded onto the threads
  uint64_t calls_left_out = 0;  // to zones beyond kMaxWindowZones
};

// Satisfies Allocator and TraceAllocator. No allocation fails.
class Recorder {
 public:
  // CPUs are assigned to at most `max_threads` threads in turn. The recording stops early enough
  // that the calls which close_window() must add still fit within `max_calls`.
  Recorder(uint32_t max_threads, uint32_t max_calls);

  void start() { started_ = true; }
  bool started() const { return started_; }
  bool full() const { return full_; }
  const Recording& recording() const { return recording_; }

  void* alloc(uint32_t cpu, uint32_t zone);
  void free(uint32_t cpu, uint32_t zone, void* item);
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> items);
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items);
  void* adopt(uint32_t cpu, uint32_t zone);

 private:
  void add_alloc(uint32_t cpu, uint32_t zone, std::span<void*> items, bool is_bulk);
  void add_free(uint32_t cpu, uint32_t zone, std::span<void* const> items, bool is_bulk);
  // False if the call is not to be recorded.
  bool add_call(uint32_t cpu, uint32_t zone, size_t count, bool is_free, bool is_bulk);
  uint16_t thread_of(uint32_t cpu);
  void count_live(const Recording::Object& object, int change);

  uint32_t max_threads_;
  uint32_t max_calls_;
  bool started_ = false;
  bool full_ = false;
  Recording recording_;
  std::vector<int32_t> thread_of_cpu_;  // -1 until seen
  std::vector<int32_t> zone_of_input_;
  std::vector<int32_t> growth_;  // of the live objects, by allocating thread and zone
  uint64_t imbalance_ = 0;       // the sum of |growth_|: the objects that close_window() must add
};

}  // namespace zonesim

// The thread that merges every thread's calls by time, and writes them.
//
// The file never shows an item allocated again before its free. The writer works in rounds, and:
//   - a free is timed and queued before it is made, and an allocation is timed after it is made;
//   - a round reads the clock first, and takes only the calls that are older than that.
// So when a round takes an allocation, the free before it is in a queue already, and is older.
#pragma once

#include <uzone/zone/record/call_queue.h>
#include <uzone/zone/record/clock.h>
#include <uzone/zone/record/trace_file.h>
#include <uzone/zone/record/zone_table.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

namespace uzone::internal::trace {

// How other threads wake the writer and report lost calls. It outlives every Writer.
struct WriterInbox {
  void wake();
  void lose(Loss why) { lost[static_cast<size_t>(why)].fetch_add(1, std::memory_order_relaxed); }

  std::atomic<uint32_t> is_woken = 0;
  // Once `answered` reaches the value that a thread gave to `asked`, its earlier calls are written.
  std::atomic<uint64_t> asked = 0;
  std::atomic<uint64_t> answered = 0;
  std::array<std::atomic<uint64_t>, TraceFile::kKindsOfLoss> lost = {};
};

class Writer {
 public:
  // The file is named as for a Destination. Throws std::system_error or std::bad_alloc.
  Writer(const std::filesystem::path& folder, const std::string& file, uint64_t cap,
         const ZoneTable& zones, WriterInbox& inbox);

  // Call it before the destructor. Returns how many calls were lost. The child of a fork has
  // neither the file nor the threads, and must leak this object instead.
  uint64_t finish();

 private:
  // The calls of one queue that a round may take.
  struct Run {
    CallQueue* queue;
    uint64_t next;
    uint64_t end;
    uint64_t order;  // order_of() the call at `next`
  };

  void work();
  void write_round();
  void merge(uint64_t now);
  // Writes the run's calls up to `order`. Returns the order of the first call that is left.
  uint64_t write_until(Run& run, uint64_t order);
  uint32_t introduce(uint16_t zone);

  const ZoneTable& zones_;
  WriterInbox& inbox_;
  CallQueue::Reader queues_;
  Destination destination_;
  TraceFile file_;
  TickScale scale_;
  std::vector<Run> runs_;
  std::vector<uint32_t> numbers_in_file_;  // by the table's numbers
  uint32_t zones_in_file_ = 0;
  uint64_t lost_ = 0;
  std::atomic<bool> is_finishing_ = false;
  std::thread thread_;
};

}  // namespace uzone::internal::trace

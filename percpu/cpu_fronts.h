// One front for each CPU, and the protocol by which a thread gets one to itself.
//
// A front has at most one user at a time:
//   - a sequence running on its CPU, while its top has no mark;
//   - the thread that checked it out or borrowed it, on whichever CPU that thread now runs.
// A thread checks out its own CPU's front in a sequence, or any front once the doors are shut and
// fenced. Without rseq there are no sequences, and every call checks one out with a
// compare-and-swap.
#pragma once

#include <uzone/percpu/front.h>
#include <uzone/percpu/loan.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

namespace uzone::internal {

// Two cache lines, because x86 fetches them in pairs.
struct alignas(128) CpuFront {
  uzone_internal_hits hits = kNoHits;
  bool fenced = false;  // since the doors were shut; it belongs to whoever stops and restarts
  Front front;          // up to date only while it is checked out
};

class CpuFronts {
 public:
  struct CheckIn {
    void operator()(CpuFront* cpu) const { cpu->front.write_to(cpu->hits); }
  };
  using Lease = std::unique_ptr<CpuFront, CheckIn>;

  CpuFronts();
  CpuFronts(const CpuFronts&) = delete;
  CpuFronts& operator=(const CpuFronts&) = delete;

  // What a shut door points to.
  static void* shut_door();
  // From now on `door`, which outlives this, leads here unless the fronts are stopped.
  void connect(void*& door);
  // Shuts it until it is connected again. Any thread may call either at any time.
  void disconnect(void*& door);
  // One that is always connected.
  void* const* own_door() const { return &own_door_; }

  bool uses_rseq() const { return uses_rseq_; }

  // The current CPU's front, or null if it is taken or stopped. Neither call waits.
  Lease check_out();
  // The same for a burst. It leaves `loan` alone if it fails.
  bool lend(uzone_internal_loan& loan);
  // Whether a stop wants the front that a loan has just gone back to.
  static bool was_recalled(uzone_internal_hits& home);

  // Callers of the calls below take turns, and hold no lease.

  // Keeps new users off all the fronts until restart().
  void stop();
  // The same when no other call can be under way, which needs no fence.
  void stop_idle();
  // Checks out a front of any CPU, waiting for a miss to end. Null if it is lent, if its CPU could
  // not be fenced, or if the fronts have been restarted.
  Lease seize(CpuFront& cpu);
  void restart();

  std::span<CpuFront> all() const { return all_; }
  size_t number_of(const CpuFront& cpu) const { return &cpu - all_.data(); }
  static CpuFront& owner_of(uzone_internal_hits& hits) { return reinterpret_cast<CpuFront&>(hits); }

  // Items in all the fronts, as sample_size gives them.
  size_t sample_size(size_t most_each) const;

 private:
  void set_stopped(bool stopped);
  // Requires doors_mutex_.
  void point(void*& door);
  void note_use(const CpuFront& cpu);
  void lower_gate(CpuFront& cpu) const;

  std::unique_ptr<CpuFront[]> storage_;
  std::span<CpuFront> all_;
  bool uses_rseq_;
  std::atomic<bool> stopped_ = false;
  void* own_door_ = nullptr;
  std::atomic<size_t> used_ = 0;  // no front from this one on has ever been checked out
  std::mutex doors_mutex_;
  std::array<void**, 3> doors_ = {};
};

}  // namespace uzone::internal

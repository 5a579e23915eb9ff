// One *front* (a cache's slot and buckets, see front.h) for each CPU, and the protocol by which a
// thread gets exclusive use of one. hits.h explains marks and the gate, and rseq.h doors.
//
// A front has at most one user at a time:
//   - a sequence running on its CPU, while its top has no mark;
//   - the thread that checked it out or borrowed it, on whichever CPU that thread now runs.
// A thread checks out its own CPU's front in a restartable sequence. To check out another CPU's, it
// must first shut the doors and fence that CPU, so that no sequence is running there. Without rseq
// there are no sequences, and every call checks a front out with a compare-and-swap.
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
  // This CPU has been fenced since the doors were shut. Only the thread that stops and restarts the
  // fronts uses this.
  bool fenced = false;
  Front front;  // up to date only while it is checked out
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

  // What a shut door points to: an array of dummy fronts, on which every call misses.
  static void* shut_door();
  // From now on, keeps `door` pointing at these fronts, or shut while they are stopped. It must
  // outlive this object.
  void connect(void*& door);
  // Shuts `door` until it is connected again. Any thread may connect or disconnect at any time.
  void disconnect(void*& door);
  // A door that is always connected, for out-of-line code.
  void* const* own_door() const { return &own_door_; }

  bool uses_rseq() const { return uses_rseq_; }

  // Checks out the current CPU's front. Null if it is taken or the fronts are stopped. Neither this
  // nor lend() waits.
  Lease check_out();
  // The same, but lends the front to a burst. It leaves `loan` alone if it fails.
  bool lend(uzone_internal_loan& loan);
  // Whether stop() asked for this front while a burst had it on loan.
  static bool was_recalled(uzone_internal_hits& home);

  // Only one thread at a time may use the calls below, and it must not have a front checked out.

  // Keeps new users off all the fronts until restart().
  void stop();
  // stop() without the fence, for when no other call can be under way.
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
  std::atomic<size_t> used_ = 0;  // fronts from this index on have never been checked out
  std::mutex doors_mutex_;
  std::array<void**, 3> doors_ = {};
};

}  // namespace uzone::internal

// What the kernel says about CPUs, and the fences that reach them all.
#pragma once

#include <uzone/percpu/rseq.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace uzone::internal {

inline constexpr size_t kMostCpus = 8192;  // the largest NR_CPUS that Linux can be built with

// A number above every CPU number that the kernel can report, whatever the affinity mask or hotplug
// do.
size_t cpu_number_limit();

// Where the thread ran a moment ago.
size_t current_cpu_slow();
inline size_t current_cpu() {
  const int32_t cpu = uzone_internal_rseq_cpu();
  if (cpu >= 0) [[likely]] {
    return cpu;
  }
  return current_cpu_slow();
}

// Whether this process has both rseq and its fence. The answer never changes.
bool rseq_usable();

// On return, every sequence that began before the call has committed, visibly, or is aborted.
// False if the kernel refuses, as a sandbox may after start-up. Requires rseq_usable().
bool rseq_fence();

// A memory barrier on every CPU that is running a thread of this process. It needs no rseq. False
// if the kernel refuses.
bool fence_by_interrupt();
// The same, by a CpuTour if need be. False if the kernel offers no way.
bool fence_all_cpus();

// Either fence for one CPU at a time, without membarrier. Moving this thread onto a CPU preempts
// whatever ran there, which aborts its sequence. The destructor restores the thread's affinity.
class CpuTour {
 public:
  CpuTour();
  CpuTour(const CpuTour&) = delete;
  CpuTour& operator=(const CpuTour&) = delete;
  ~CpuTour();

  // Whether the thread could run there before the tour.
  bool started_with(size_t cpu) const { return (before_[cpu / 64] >> cpu % 64 & 1) != 0; }
  // False if the thread may not run there.
  bool visit(size_t cpu);

 private:
  using Mask = std::array<uint64_t, kMostCpus / 64>;

  Mask before_ = {};
  bool may_move_;
  bool has_moved_ = false;
};

}  // namespace uzone::internal

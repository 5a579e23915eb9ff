#include <uzone/percpu/cpus.h>

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace uzone::internal {
namespace {

// Finds the limit by trial: the kernel refuses an affinity mask that is too short for its highest
// possible CPU. This needs no /sys, which a container may lack or fake.
size_t probe_cpu_number_limit() {
  uint64_t mask[kMostCpus / 64];
  for (size_t cpus = 64; cpus < kMostCpus; cpus += 64) {
    if (syscall(SYS_sched_getaffinity, 0, cpus / 8, mask) > 0) return cpus;
  }
  return kMostCpus;
}

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool register_rseq_fence() {
#if UZONE_HAS_RSEQ
  return __rseq_size != 0 && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ);
#else
  return false;
#endif
}

}  // namespace

size_t cpu_number_limit() {
  static const size_t limit = probe_cpu_number_limit();
  return limit;
}

size_t current_cpu_slow() {
  const int cpu = sched_getcpu();
  return cpu < 0 ? 0 : cpu;
}

bool rseq_usable() {
  static const bool usable = register_rseq_fence();
  return usable;
}

bool rseq_fence() {
  while (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ)) {
    if (errno != ENOMEM) return false;
  }
  return true;
}

bool fence_by_interrupt() {
  return rseq_usable() ? rseq_fence()
                       : membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
                             membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

bool fence_all_cpus() {
  if (fence_by_interrupt()) return true;
  // A visit fails if there is no such CPU, or if the process may not run there.
  CpuTour tour;
  for (size_t cpu = 0; cpu < cpu_number_limit(); ++cpu) {
    errno = 0;
    if (!tour.visit(cpu) && errno != EINVAL) return false;
  }
  return true;
}

CpuTour::CpuTour() : may_move_(syscall(SYS_sched_getaffinity, 0, sizeof before_, &before_) > 0) {}

CpuTour::~CpuTour() {
  if (has_moved_) syscall(SYS_sched_setaffinity, 0, sizeof before_, &before_);
}

bool CpuTour::visit(size_t cpu) {
  const auto is_there = [cpu] { return sched_getcpu() == static_cast<int>(cpu); };
  if (is_there()) return true;
  Mask only = {};
  only[cpu / 64] = uint64_t{1} << cpu % 64;
  if (!may_move_ || syscall(SYS_sched_setaffinity, 0, sizeof only, &only) != 0) return false;
  has_moved_ = true;
  return is_there();
}

}  // namespace uzone::internal

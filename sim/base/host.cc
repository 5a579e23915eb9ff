#include "sim/base/host.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace zonesim {
namespace {

// One cpu_set_t holds 1,024 CPUs, and the kernel refuses a mask smaller than its own.
struct CpuMask {
  static constexpr int kCpus = 16 * CPU_SETSIZE;
  cpu_set_t sets[kCpus / CPU_SETSIZE] = {};
};

}  // namespace

std::vector<int> available_cores() {
  CpuMask mask;
  std::vector<int> cores;
  if (sched_getaffinity(0, sizeof mask, mask.sets) != 0) return cores;
  for (int cpu = 0; cpu < CpuMask::kCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.sets)) cores.push_back(cpu);
  }
  return cores;
}

size_t core_count() { return std::max<size_t>(available_cores().size(), 1); }

bool pin_to(int core) {
  CpuMask mask;
  CPU_SET_S(core, sizeof mask, mask.sets);
  return sched_setaffinity(0, sizeof mask, mask.sets) == 0;
}

uint64_t resident_bytes() {
  std::ifstream status("/proc/self/status");
  uint64_t kib = 0;
  for (std::string word; status >> word;) {
    if (uint64_t value = 0; (word == "RssAnon:" || word == "RssShmem:") && status >> value) {
      kib += value;
    }
  }
  return kib * 1024;
}

}  // namespace zonesim

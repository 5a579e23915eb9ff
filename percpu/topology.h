// How the machine's CPUs lie around its caches and its memory.
//
// A *domain* is a NUMA node that is the nearest usable memory of some CPU. A *group* is up to 16
// CPUs with the same domain and the same last-level cache. Both are numbered from 0 without gaps,
// and the groups of a domain are consecutive.
#pragma once

#include <uzone/percpu/cpus.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace uzone::internal {

// By default it has one domain and one group.
struct Topology {
  // A CPU that was offline when the topology was read is in group 0.
  size_t group_of(size_t cpu) const { return cpu < group_of_cpu.size() ? group_of_cpu[cpu] : 0; }
  size_t group_here() const { return group_of_cpu.empty() ? 0 : group_of(current_cpu()); }

  std::vector<int> usable_nodes = {0};  // those with memory that the process may use
  std::vector<int> node_of_domain = {0};
  std::vector<uint16_t> domain_of_group = {0};
  std::vector<uint16_t> group_of_cpu = {};  // may be empty if there is one group
  bool is_sandboxed = false;  // under seccomp, where a NUMA system call may kill the process
};

// From `root`/sys and `root`/proc. What cannot be read counts as one domain or one cache.
Topology read_topology(const std::string& root);

// Whether the calling thread says where its pages go, as under numactl.
bool has_memory_policy();

// Read at the first call. A test may replace it before it makes a zone.
Topology& machine_topology();

}  // namespace uzone::internal

// How a zone lies across a machine's NUMA domains.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/router/options.h"

namespace zonesim {

// An item's home is the domain of the CPU that first took it, unless the zone is a DPDK pool: all
// of that is on one socket, and it has one depot.
struct Placement {
  uint32_t domains = 1;     // of the machine
  DomainList of_cpu = {0};  // repeated for the CPUs beyond its end
  bool is_pool = false;
  std::optional<uint32_t> socket = {};  // of a pool; if empty, that of the first CPU to use it

  uint32_t domain_of(uint32_t cpu) const { return of_cpu[cpu % of_cpu.size()]; }
  uint32_t depots() const { return is_pool ? 1 : domains; }
  uint32_t depot_of(uint32_t cpu) const { return is_pool ? 0 : domain_of(cpu); }
};

}  // namespace zonesim

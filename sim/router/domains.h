// Where the CPUs and the NICs are on a machine with several NUMA domains.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sim/router/options.h"

namespace zonesim {

// "0:1", or "0x8:1x8" for eight of each. Throws UsageError.
DomainList parse_domain_list(std::string_view text);
std::string format_domain_list(std::span<const uint8_t> list);

// The lowest CPU numbers on domain 0, and so on. Throws UsageError if a domain would get no CPU.
DomainList in_equal_blocks(uint32_t cpus, uint32_t domains);

// These throw UsageError. The second is apart because a trace has CPUs of its own.
void check_domains(const RouterOptions& options);
void check_domains_fit_cpus(const RouterOptions& options);

uint32_t domain_of_cpu(const RouterOptions& options, uint32_t cpu);
uint32_t domain_of_port(const RouterOptions& options, uint32_t port);
// Those that have a NIC, in ascending order.
DomainList domains_with_nics(const RouterOptions& options);

// FreeBSD gives a NIC's interrupts to the CPUs of its domain. Any DPDK lcore may poll any port.
constexpr bool binds_ports_to_cpus(const RouterOptions& options) {
  return options.domains > 1 && options.platform->binds_ports_to_cpus;
}

// The CPU that serves a port in place of `cpu`: itself, unless the port is bound to others.
uint32_t cpu_near_port(const RouterOptions& options, uint32_t cpu, uint32_t port);

// A bit for each port whose frames a CPU may receive or, in an application that only sends, make.
uint64_t ports_of_cpu(const RouterOptions& options, uint32_t cpu);

}  // namespace zonesim

#include "sim/router/domains.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/strings.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

constexpr size_t kLongestDomainList = 65'536;

void check_domains_exist(const char* option, const DomainList& list, uint32_t domains) {
  if (list.empty() || std::ranges::max(list) < domains) return;
  throw OptionError(
      option, fmt::format("there is no domain {}: --domains is {}, and they are numbered from 0",
                          std::ranges::max(list), domains));
}

void check_cpu_for_each(uint32_t cpus, uint32_t domains) {
  if (domains <= cpus) return;
  throw OptionError("domains",
                    fmt::format("{} need a CPU each, and the machine has {}; raise --cpus",
                                plural(domains, "domain"), plural(cpus, "CPU")));
}

}  // namespace

DomainList parse_domain_list(std::string_view text) {
  DomainList list;
  for (const std::string_view part : strings::split(text, ':')) {
    const size_t times = part.find('x');
    const std::optional<uint32_t> domain = strings::to_number<uint32_t>(part.substr(0, times));
    const uint32_t count =
        times == part.npos ? 1 : strings::to_number<uint32_t>(part.substr(times + 1)).value_or(0);
    if (!domain || *domain >= kMaxDomains || count == 0 ||
        count > kLongestDomainList - list.size()) {
      throw UsageError(fmt::format(
          "expected domains from 0 to {} between colons, such as 0:1, or 0x8:1x8 for eight of "
          "each, got '{}'",
          kMaxDomains - 1, text));
    }
    list.insert(list.end(), count, static_cast<uint8_t>(*domain));
  }
  return list;
}

std::string format_domain_list(std::span<const uint8_t> list) {
  constexpr size_t kShortestRun = 4;
  std::string text;
  while (!list.empty()) {
    size_t count = 1;
    while (count < list.size() && list[count] == list[0]) ++count;
    if (count < kShortestRun) count = 1;
    text += fmt::format("{}{}", text.empty() ? "" : ":", list[0]);
    if (count > 1) text += fmt::format("x{}", count);
    list = list.subspan(count);
  }
  return text;
}

DomainList in_equal_blocks(uint32_t cpus, uint32_t domains) {
  check_cpu_for_each(cpus, domains);
  const RouterOptions machine{.cpus = cpus, .domains = domains};
  DomainList list(cpus);
  for (uint32_t cpu = 0; cpu < cpus; ++cpu) list[cpu] = domain_of_cpu(machine, cpu);
  return list;
}

void check_domains(const RouterOptions& options) {
  if (options.domains == 0 || options.domains > kMaxDomains) {
    throw OptionError(
        "domains", fmt::format("expected 1 to {} domains, got {}", kMaxDomains, options.domains));
  }
  check_domains_exist("cpu-domains", options.cpu_domains, options.domains);
  check_domains_exist("nic-domains", options.nic_domains, options.domains);
  if (options.nic_domains.size() <= options.ports) return;
  throw OptionError("nic-domains", fmt::format("it places {} ports, and --ports is {}",
                                               options.nic_domains.size(), options.ports));
}

void check_domains_fit_cpus(const RouterOptions& options) {
  check_cpu_for_each(options.cpus, options.domains);
  if (options.cpu_domains.size() <= options.cpus) return;
  throw OptionError("cpu-domains", fmt::format("it places {} CPUs, and --cpus is {}",
                                               options.cpu_domains.size(), options.cpus));
}

uint32_t domain_of_cpu(const RouterOptions& options, uint32_t cpu) {
  const DomainList& given = options.cpu_domains;
  return given.empty() ? cpu * options.domains / options.cpus : given[cpu % given.size()];
}

uint32_t domain_of_port(const RouterOptions& options, uint32_t port) {
  const DomainList& given = options.nic_domains;
  return given.empty() ? port % options.domains : given[port % given.size()];
}

DomainList domains_with_nics(const RouterOptions& options) {
  DomainList domains(options.ports);
  for (uint32_t port = 0; port < options.ports; ++port)
    domains[port] = domain_of_port(options, port);
  std::ranges::sort(domains);
  domains.erase(std::unique(domains.begin(), domains.end()), domains.end());
  return domains;
}

// The nth CPU of one domain gives way to the nth of the NIC's.
uint32_t cpu_near_port(const RouterOptions& options, uint32_t cpu, uint32_t port) {
  if (!binds_ports_to_cpus(options)) return cpu;
  const uint32_t own = domain_of_cpu(options, cpu);
  const uint32_t nics = domain_of_port(options, port);
  std::vector<uint32_t> near;
  size_t rank = 0;
  for (uint32_t other = 0; other < options.cpus; ++other) {
    const uint32_t domain = domain_of_cpu(options, other);
    if (domain == nics) near.push_back(other);
    if (domain == own && other < cpu) ++rank;
  }
  return near.empty() ? cpu : near[rank % near.size()];
}

uint64_t ports_of_cpu(const RouterOptions& options, uint32_t cpu) {
  const bool has_all = is_pipelined(options) || options.application == Application::send;
  uint64_t ports = 0;
  for (uint32_t port = 0; port < options.ports; ++port) {
    if (has_all || cpu_near_port(options, cpu, port) == cpu) ports |= uint64_t{1} << port;
  }
  return ports;
}

}  // namespace zonesim

#include <uzone/percpu/topology.h>

#include <linux/mempolicy.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <tuple>

namespace uzone::internal {
namespace {

using Numbers = std::vector<int>;
using std::to_string;

constexpr size_t kMostCpusInGroup = 16;
// A last-level cache that fewer CPUs share is taken for one core's private cache. Some machines
// hide their shared one.
constexpr size_t kFewestCpusOnSharedCache = 3;

// Empty if it cannot be read. The "c" keeps stdio from being a cancellation point.
std::string text_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rce"), std::fclose);
  std::string text;
  std::array<char, 1024> part;
  while (file && std::fgets(part.data(), part.size(), file.get()) != nullptr) text += part.data();
  return text;
}

// Of one line such as "0-3,8" or "10 21".
Numbers numbers_in(const std::string& line) {
  Numbers numbers;
  for (const char* at = line.c_str() + (line.starts_with(' ') ? 1 : 0); *at >= '0' && *at <= '9';) {
    char* end = nullptr;
    const size_t first = std::strtoul(at, &end, 10);
    const size_t last = *end == '-' ? std::strtoul(end + 1, &end, 10) : first;
    for (size_t number = first; number <= last && number < kMostCpus; ++number)
      numbers.push_back(static_cast<int>(number));
    at = *end == ',' || *end == ' ' ? end + 1 : end;
  }
  return numbers;
}

Numbers numbers_at(const std::string& path) { return numbers_in(text_of(path)); }

bool has(const Numbers& numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

// The numbers on a line of /proc/self/status.
Numbers status(const std::string& root, const std::string& key) {
  const std::string text = text_of(root + "/proc/self/status");
  const size_t at = text.find("\n" + key + ":\t");
  return at == std::string::npos ? Numbers{} : numbers_in(text.substr(at + key.size() + 3));
}

// The nodes with memory, less those that the process's cpuset forbids.
Numbers usable_nodes(const std::string& root) {
  Numbers nodes = numbers_at(root + "/sys/devices/system/node/has_memory");
  const Numbers allowed = status(root, "Mems_allowed_list");
  if (!allowed.empty()) std::erase_if(nodes, [&](int node) { return !has(allowed, node); });
  return nodes;
}

// `distances` has an entry for each of the `online` nodes.
int nearest(const Numbers& usable, const Numbers& online, const Numbers& distances) {
  const auto distance = [&](int node) {
    const size_t index = std::ranges::find(online, node) - online.begin();
    return index < distances.size() ? distances[index] : INT32_MAX;
  };
  return std::ranges::min(usable, {}, distance);
}

std::map<int, Numbers> cpus_by_home(const std::string& root, const Numbers& usable) {
  const std::string nodes = root + "/sys/devices/system/node/";
  const Numbers online = numbers_at(nodes + "online");
  std::map<int, Numbers> homes;
  for (const int node : online) {
    const std::string folder = nodes + "node" + to_string(node);
    const Numbers cpus = numbers_at(folder + "/cpulist");
    if (cpus.empty()) continue;
    const int home =
        has(usable, node) ? node : nearest(usable, online, numbers_at(folder + "/distance"));
    homes[home].insert(homes[home].end(), cpus.begin(), cpus.end());
  }
  if (homes.empty()) homes[usable.front()] = numbers_at(root + "/sys/devices/system/cpu/online");
  return homes;
}

// The CPUs that share its last-level cache. Empty if it has none to share.
Numbers cache_mates(const std::string& root, int cpu) {
  const std::string caches = root + "/sys/devices/system/cpu/cpu" + to_string(cpu) + "/cache/index";
  Numbers mates;
  for (int index = 0;; ++index) {
    Numbers sharers = numbers_at(caches + to_string(index) + "/shared_cpu_list");
    if (sharers.empty()) break;
    if (sharers.size() > mates.size()) mates = std::move(sharers);
  }
  return mates.size() >= kFewestCpusOnSharedCache ? mates : Numbers{};
}

// By the lowest CPU on the cache, or -1 for those that share none.
std::map<int, Numbers> cpus_by_cache(const std::string& root, const Numbers& cpus) {
  std::map<int, int> cache_of;
  std::map<int, Numbers> caches;
  for (const int cpu : cpus) {
    if (!cache_of.contains(cpu)) {
      const Numbers mates = cache_mates(root, cpu);
      for (const int mate : mates) cache_of[mate] = mates.front();
    }
    caches[cache_of.try_emplace(cpu, -1).first->second].push_back(cpu);
  }
  return caches;
}

// Puts the threads of each core side by side, if that can matter.
Numbers core_by_core(const std::string& root, Numbers cpus) {
  if (cpus.size() <= kMostCpusInGroup) return cpus;
  std::map<int, Numbers> threads;
  for (const int cpu : cpus) {
    threads[cpu] = numbers_at(root + "/sys/devices/system/cpu/cpu" + to_string(cpu) +
                              "/topology/thread_siblings_list");
  }
  std::ranges::sort(
      cpus, [&](int a, int b) { return std::tie(threads[a], a) < std::tie(threads[b], b); });
  return cpus;
}

// Divides `cpus` evenly among as few new groups of the last domain as will do.
void add_groups(Topology& topology, const Numbers& cpus) {
  const size_t first = topology.domain_of_group.size();
  const size_t count = (cpus.size() + kMostCpusInGroup - 1) / kMostCpusInGroup;
  topology.domain_of_group.resize(first + count, topology.node_of_domain.size() - 1);
  for (size_t i = 0; i < cpus.size(); ++i) {
    const auto cpu = static_cast<size_t>(cpus[i]);
    if (cpu >= topology.group_of_cpu.size()) topology.group_of_cpu.resize(cpu + 1);
    topology.group_of_cpu[cpu] = first + i * count / cpus.size();
  }
}

}  // namespace

Topology read_topology(const std::string& root) {
  Topology topology{
      .usable_nodes = usable_nodes(root), .node_of_domain = {}, .domain_of_group = {}};
  topology.is_sandboxed = has(status(root, "Seccomp"), SECCOMP_MODE_FILTER);
  if (topology.usable_nodes.empty()) topology.usable_nodes = {0};
  for (const auto& [node, cpus] : cpus_by_home(root, topology.usable_nodes)) {
    topology.node_of_domain.push_back(node);
    for (const auto& [first, mates] : cpus_by_cache(root, cpus))
      add_groups(topology, core_by_core(root, mates));
  }
  if (topology.domain_of_group.size() <= 1) {
    topology.domain_of_group = {0};
    topology.group_of_cpu.clear();
  }
  return topology;
}

bool has_memory_policy() {
  int mode = MPOL_DEFAULT;
  syscall(SYS_get_mempolicy, &mode, nullptr, 0, nullptr, 0);
  return mode != MPOL_DEFAULT && mode != MPOL_LOCAL;
}

Topology& machine_topology() {
  // Never freed: zones with static storage may outlive any destructor of ours.
  static Topology* const machine = new Topology(read_topology(""));
  return *machine;
}

}  // namespace uzone::internal

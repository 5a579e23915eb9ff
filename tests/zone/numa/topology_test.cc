// Reading /sys and /proc, from folders that look like those of other machines.
#include <criterion/criterion.h>
#include <uzone/percpu/topology.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

using uzone::internal::read_topology;
using uzone::internal::Topology;
using Nodes = std::vector<int>;
using Indices = std::vector<uint16_t>;

class Machine {
 public:
  Machine() { cr_assert_not_null(mkdtemp(root_.data())); }
  ~Machine() { std::filesystem::remove_all(root_); }

  void nodes(const char* online, const char* with_memory) const {
    write("/sys/devices/system/node/online", online);
    write("/sys/devices/system/node/has_memory", with_memory);
  }
  void node(int number, const char* cpus, const char* distances = "") const {
    const std::string folder = "/sys/devices/system/node/node" + std::to_string(number);
    write(folder + "/cpulist", cpus);
    write(folder + "/distance", distances);
  }
  void cache(int level, int first, int last, const std::string& sharers) const {
    for (int cpu = first; cpu <= last; ++cpu) {
      write("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cache/index" +
                std::to_string(level) + "/shared_cpu_list",
            sharers);
    }
  }
  void write(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + file).parent_path());
    std::ofstream(root_ + file) << line << '\n';
  }
  Topology read() const { return read_topology(root_); }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "uzone-XXXXXX";
};

Test(topology, with_no_sys_there_is_one_domain) {
  const Topology topology = Machine().read();
  cr_assert(topology.node_of_domain == Nodes{0} && topology.domain_of_group == Indices{0});
  cr_assert_eq(topology.group_of(5), 0);
}

Test(topology, two_sockets_with_two_caches_each_and_hyperthreads) {
  const Machine machine;
  machine.nodes("0-1", "0-1");
  machine.node(0, "0-3,8-11");
  machine.node(1, "4-7,12-15");
  for (int first = 0; first < 8; first += 2) {
    const std::string sharers = std::to_string(first) + "-" + std::to_string(first + 1) + "," +
                                std::to_string(first + 8) + "-" + std::to_string(first + 9);
    for (const int cpu : {first, first + 1, first + 8, first + 9}) {
      machine.cache(0, cpu, cpu, std::to_string(cpu % 8) + "," + std::to_string(cpu % 8 + 8));
      machine.cache(1, cpu, cpu, sharers);
    }
  }
  const Topology topology = machine.read();
  cr_assert(topology.node_of_domain == (Nodes{0, 1}));
  cr_assert(topology.domain_of_group == (Indices{0, 0, 1, 1}));
  cr_assert(topology.group_of_cpu == (Indices{0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1, 1, 2, 2, 3, 3}));
}

Test(topology, a_cache_that_spans_two_nodes_is_two_groups) {
  const Machine machine;
  machine.nodes("0-1", "0-1");
  machine.node(0, "0-1");
  machine.node(1, "2-3");
  machine.cache(0, 0, 3, "0-3");
  cr_assert(machine.read().group_of_cpu == (Indices{0, 0, 1, 1}));
}

Test(topology, many_cpus_with_private_caches_are_split_evenly) {
  const Machine machine;
  machine.write("/sys/devices/system/cpu/online", "0-39");
  for (int cpu = 0; cpu < 40; ++cpu) machine.cache(0, cpu, cpu, std::to_string(cpu));
  const Topology topology = machine.read();
  cr_assert(topology.domain_of_group == (Indices{0, 0, 0}));
  for (const int group : {0, 1, 2}) {
    const auto cpus = std::ranges::count(topology.group_of_cpu, group);
    cr_assert(cpus == 13 || cpus == 14);
  }
}

Test(topology, the_threads_of_a_core_stay_in_one_group) {
  const Machine machine;
  machine.write("/sys/devices/system/cpu/online", "0-31");
  for (int cpu = 0; cpu < 32; ++cpu) {
    machine.write(
        "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list",
        std::to_string(cpu % 16) + "," + std::to_string(cpu % 16 + 16));
  }
  const Topology topology = machine.read();
  for (size_t cpu = 0; cpu < 32; ++cpu) cr_assert_eq(topology.group_of(cpu), cpu % 16 / 8);
}

Test(topology, cpus_without_memory_use_the_nearest_node_that_has_some) {
  const Machine machine;
  machine.nodes("0,2,4,6", "0,2,6");
  machine.node(0, "0", "10 20 30 15");
  machine.node(2, "1", "20 10 12 40");
  machine.node(4, "3", " 30 12 10 40");
  machine.node(6, "", "15 40 40 10");
  const Topology topology = machine.read();
  cr_assert(topology.usable_nodes == (Nodes{0, 2, 6}) && topology.node_of_domain == (Nodes{0, 2}));
  cr_assert(topology.group_of(0) == 0 && topology.group_of(1) == 1 && topology.group_of(3) == 1);
}

Test(topology, a_cpuset_takes_nodes_away) {
  const Machine machine;
  machine.nodes("0-1", "0-1");
  machine.node(0, "0-1", "10 20");
  machine.node(1, "2-3", "20 10");
  machine.write("/proc/self/status",
                "Name:\tx\nMems_allowed:\t02\nMems_allowed_list:\t1\nSeccomp:\t2");
  const Topology topology = machine.read();
  cr_assert(topology.usable_nodes == Nodes{1} && topology.node_of_domain == Nodes{1});
  cr_assert(topology.domain_of_group == Indices{0} && topology.is_sandboxed);
}

}  // namespace

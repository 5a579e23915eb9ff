// Asks the kernel where a zone's pages lie. It runs as root on a machine with these nodes:
//   0 and 1 have CPUs and memory; 2 has a CPU, and is nearest to 1; 3 has only memory.
#include <linux/filter.h>
#include <linux/mempolicy.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <urcu/urcu-memb.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "tests/zone/runtime/support.h"

namespace {

using namespace uzone;
using namespace uzone::test;

constexpr size_t kSize = 2048;
constexpr size_t kItems = 3000;  // enough for the slabs to become huge pages

TestSuite(nodes, .timeout = 200);

void move_to_node(int node) {
  int cpu = -1;
  std::ifstream("/sys/devices/system/node/node" + std::to_string(node) + "/cpulist") >> cpu;
  cr_assert_geq(cpu, 0, "node %d has no CPU", node);
  move_to(cpu);
}

// Touches the items first, from this CPU.
size_t on_node(const Items& items, int node) {
  for (void* item : items) *static_cast<char*>(item) = 1;
  std::vector<int> nodes(items.size());
  cr_assert_eq(syscall(SYS_move_pages, 0, items.size(), items.data(), nullptr, nodes.data(), 0), 0);
  return std::ranges::count(nodes, node);
}

void deny(uint32_t call, uint32_t answer) {
  sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                          BPF_STMT(BPF_RET | BPF_K, answer),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(filter), filter};
  cr_assert_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  cr_assert_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void write_to(const std::string& file, const std::string& text) {
  cr_assert((std::ofstream(file) << text << std::flush).good(), "%s", file.c_str());
}

Test(nodes, pages_lie_where_they_were_allocated_whoever_touches_them) {
  Zone zone({.size = kSize});
  move_to_node(0);
  const Items first = take(zone, kItems);
  move_to_node(1);
  const Items second = take(zone, kItems);
  cr_assert_eq(on_node(first, 0), kItems);
  move_to_node(0);
  cr_assert_eq(on_node(second, 1), kItems);
  const std::vector<DomainStats> domains = zone.stats().domains;
  cr_assert(domains.size() == 2 && domains[0].node == 0 && domains[1].node == 1);
  cr_assert(!domains[0].misplaced && !domains[1].misplaced);
}

Test(nodes, a_cpu_without_memory_gets_the_nearest) {
  Zone zone({.size = kSize});
  move_to_node(2);
  const Items items = take(zone, kItems);
  move_to_node(0);
  cr_assert_eq(on_node(items, 1), kItems);
}

Test(nodes, items_freed_elsewhere_go_home) {
  for (const bool cross : {false, true}) {
    Zone zone({.size = kSize, .policy = cross ? "adaptive:cross=on" : ""});
    move_to_node(0);
    Items items = take(zone, kItems);
    move_to_node(1);
    give(zone, items);
    cr_assert_geq(zone.stats().domains[1].cross_frees, kItems - 512);
    cr_assert_geq(on_node(take(zone, kItems), 1), cross ? kItems : kItems - 512);
    const size_t bytes = zone.stats().slab_bytes;
    move_to_node(0);
    cr_assert_eq(on_node(take(zone, kItems - 512), 0), kItems - 512);
    cr_assert_eq(zone.stats().slab_bytes, bytes);
  }
}

Test(nodes, deferred_frees_go_home) {
  urcu_memb_register_thread();
  Zone zone({.size = kSize});
  move_to_node(0);
  const Items items = take(zone, kItems);
  move_to_node(1);
  for (void* item : items) cr_assert(zone.free_rcu(item));
  zone.barrier();
  cr_assert_eq(on_node(take(zone, kItems), 1), kItems);
  cr_assert_geq(zone.stats().domains[0].in_depot, kItems);
  urcu_memb_unregister_thread();
}

Test(nodes, at_the_limit_a_domain_borrows) {
  Zone zone({.size = kSize, .limit = 1000});
  move_to_node(0);
  cr_assert_eq(available(zone), 1000);
  move_to_node(1);
  const Items items = take(zone);
  cr_assert(items.size() == 1000 && on_node(items, 0) == 1000);
}

Test(nodes, round_robin_uses_both_domains_equally) {
  Zone zone({.size = kSize, .policy = "none", .placement = Placement::round_robin});
  move_to_node(0);
  const Items items = take(zone, 640);
  cr_assert(on_node(items, 0) == 320 && on_node(items, 1) == 320);
}

Test(nodes, any_node_with_memory_can_be_chosen) {
  move_to_node(0);
  for (const size_t node : {0, 1, 3}) {
    Zone zone({.size = kSize, .placement = Placement::fixed, .node = node});
    cr_assert_eq(on_node(take(zone, kItems), node), kItems);
  }
  const ZoneOptions without_memory = {.size = kSize, .placement = Placement::fixed, .node = 2};
  cr_assert_throw(Zone{without_memory}, std::invalid_argument);
}

Test(nodes, a_default_zone_survives_a_sandbox_that_kills_for_numa_calls) {
  for (const uint32_t call : {SYS_mbind, SYS_get_mempolicy}) deny(call, SECCOMP_RET_KILL_PROCESS);
  Zone zone({.size = kSize});
  for (const int node : {0, 1}) {
    move_to_node(node);
    cr_assert_eq(on_node(take(zone, kItems), node), kItems);
    cr_assert(zone.stats().domains[node].misplaced);
  }
}

Test(nodes, with_mbind_denied_preallocated_pages_still_lie_on_the_chosen_node) {
  deny(SYS_mbind, SECCOMP_RET_ERRNO | EPERM);
  Zone first({.size = kSize, .prealloc = 2000, .placement = Placement::fixed, .node = 0});
  Zone second({.size = kSize, .prealloc = 2000, .placement = Placement::fixed, .node = 1});
  cr_assert(first.stats().domains[0].misplaced);
  move_to_node(1);
  cr_assert_eq(on_node(take(first, 1000), 0), 1000);
  move_to_node(0);
  cr_assert_eq(on_node(take(second, 1000), 1), 1000);
}

Test(nodes, a_cpuset_with_one_node_makes_one_domain) {
  const std::string set = "/sys/fs/cgroup/uzone";
  write_to("/sys/fs/cgroup/cgroup.subtree_control", "+cpuset");
  std::filesystem::create_directory(set);
  write_to(set + "/cpuset.mems", "1");
  write_to(set + "/cgroup.procs", "0");
  Zone zone({.size = kSize});
  move_to_node(0);
  cr_assert_eq(on_node(take(zone, kItems), 1), kItems);
  cr_assert_eq(zone.stats().domains.size(), 1);
  const ZoneOptions forbidden = {.size = kSize, .placement = Placement::fixed, .node = 0};
  cr_assert_throw(Zone{forbidden}, std::invalid_argument);
}

Test(nodes, the_processs_own_policy_is_left_alone) {
  const uint64_t node_3 = 1 << 3;
  cr_assert_eq(syscall(SYS_set_mempolicy, MPOL_BIND, &node_3, 64), 0);
  Zone zone({.size = kSize});
  move_to_node(0);
  cr_assert_eq(on_node(take(zone, kItems), 3), kItems);
}

}  // namespace

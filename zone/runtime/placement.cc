#include <uzone/zone/runtime/placement.h>

#include <uzone/percpu/topology.h>
#include <uzone/zone/runtime/zone_source.h>

#include <algorithm>

namespace uzone::internal {
namespace {

bool preallocate_in_shards(Depot& depot, size_t items) {
  const Topology& machine = machine_topology();
  const size_t groups = machine.domain_of_group.size();
  if (groups == 1) return depot.preallocate(items);
  const CpuTour affinity;
  const auto is_allowed = [&](size_t group) {
    for (size_t cpu = 0; cpu < machine.group_of_cpu.size(); ++cpu) {
      if (machine.group_of(cpu) == group && affinity.started_with(cpu)) return true;
    }
    return false;
  };
  size_t left = 0;
  for (size_t group = 0; group < groups; ++group) left += is_allowed(group) ? 1 : 0;
  for (size_t group = 0; group < groups; ++group) {
    if (!is_allowed(group)) continue;
    const size_t had = std::min(depot.imported(), items);
    const size_t share = (items - had) / left--;
    if (!depot.preallocate(had + share, group)) return false;
  }
  return depot.preallocate(items, machine.group_here());
}

// If the kernel refused mbind, a page goes to the node of the CPU that first touches it. So move to
// a CPU of the right node before faulting the pages in.
void fault_in(Keg& keg, size_t domain) {
  if (!keg.binds() || !keg.counts(domain).is_misplaced) return keg.fault_in(domain);
  const Topology& machine = machine_topology();
  CpuTour tour;
  for (size_t cpu = 0; cpu < machine.group_of_cpu.size(); ++cpu) {
    const int node = machine.node_of_domain[machine.domain_of_group[machine.group_of(cpu)]];
    if (node == keg.nodes()[domain] && tour.started_with(cpu) && tour.visit(cpu)) break;
  }
  keg.fault_in(domain);
}

}  // namespace

std::vector<int> nodes_of(const ZoneOptions& options) {
  const Topology& machine = machine_topology();
  if (!has_keg(options) || options.map_pages != nullptr) return {kAnyNode};
  if (options.placement == Placement::fixed)
    return {machine.usable_nodes.size() > 1 ? static_cast<int>(options.node) : kAnyNode};
  if (machine.node_of_domain.size() == 1) return {kAnyNode};
  if (options.placement == Placement::first_touch && may_bind(options) && has_memory_policy())
    return {kAnyNode};
  return machine.node_of_domain;
}

bool may_bind(const ZoneOptions& options) {
  return options.placement != Placement::first_touch || !machine_topology().is_sandboxed;
}

size_t homes_of(const ZoneOptions& options) {
  return options.placement == Placement::first_touch ? nodes_of(options).size() : 1;
}

bool preallocate(Depot& depot, Keg* keg, size_t items) {
  const bool stays_here = keg != nullptr && keg->nodes().size() > 1 && !keg->binds();
  const bool done = stays_here ? depot.preallocate(items, machine_topology().group_here())
                               : preallocate_in_shards(depot, items);
  for (size_t domain = 0; keg != nullptr && domain < keg->nodes().size(); ++domain)
    fault_in(*keg, domain);
  return done;
}

std::vector<DomainStats> domain_stats(const Depot& depot, const Keg* keg) {
  std::vector<DomainStats> domains(keg != nullptr ? keg->nodes().size() : 1);
  const std::vector<DomainCounts> shards = depot.domain_counts();
  for (size_t i = 0; i < shards.size(); ++i) {
    DomainStats& domain = domains[domains.size() == 1 ? 0 : i];
    domain.in_depot += shards[i].in_depot;
    domain.cross_frees += shards[i].cross_frees;
    domain.borrowed += shards[i].borrowed;
  }
  for (size_t i = 0; keg != nullptr && i < domains.size(); ++i) {
    const KegCounts slabs = keg->counts(i);
    domains[i].node = keg->nodes()[i];
    domains[i].misplaced = slabs.is_misplaced;
    domains[i].slab_bytes = slabs.bytes;
    domains[i].slab_free = slabs.free;
  }
  return domains;
}

}  // namespace uzone::internal

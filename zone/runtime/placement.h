// What a zone's placement comes to on this machine.
#pragma once

#include <uzone/slab/keg.h>
#include <uzone/zone/depot/depot.h>
#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>

#include <vector>

namespace uzone::internal {

// For each domain of the zone's own keg, where its pages go.
std::vector<int> nodes_of(const ZoneOptions& options);

// How many domains the zone keeps apart: its items go home only if there are several.
size_t homes_of(const ZoneOptions& options);

// Grows the zone to `items`, evenly over the shards whose CPUs the calling thread may use, and
// faults the pages in. `keg` is null in a cache zone.
bool preallocate(Depot& depot, Keg* keg, size_t items);

std::vector<DomainStats> domain_stats(const Depot& depot, const Keg* keg);

}  // namespace uzone::internal

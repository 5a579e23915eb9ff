// What a policy is told of a zone, to find its exception or pick its size. With no --limit,
// FreeBSD's network zones have the limits of a stock machine.
#pragma once

#include <span>

#include "sim/scenario/policy_spec.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

inline constexpr uint64_t kStockNetgraphItems = 4096;  // net.graph.maxdata

ZoneFacts facts_of(const Scenario& scenario, const ZoneSpec& zone);
// The machine has the trace's CPUs, or --cpus if that was changed to more.
ZoneFacts facts_of(const Scenario& scenario, const TraceZone& zone, uint64_t trace_cpus);

// Throws UsageError if a policy has an exception for a zone that is not among these, or two for
// one.
void check_policy_zones(const Scenario& scenario, std::span<const ZoneSpec> zones);
void check_policy_zones(const Scenario& scenario, std::span<const TraceZone> zones);

// A policy that picks its size needs a look at the whole of a trace before it can play any.
bool any_policy_picks_size(const Scenario& scenario);

}  // namespace zonesim

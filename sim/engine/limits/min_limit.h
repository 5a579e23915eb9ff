// The lowest limit at and above which no allocation fails.
#pragma once

#include <cstdint>

#include "sim/engine/limits/tape.h"
#include "sim/scenario/policy_spec.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {

// A zone that recovers fails only when the live items and the call exceed its limit.
inline uint64_t min_limit_with_recovery(const Tape& tape) { return tape.peak_live(); }

// Exact, and the same on any number of cores. The tape has at least one allocation.
// The policy has no recovery. If the zone has several depots, the tape has handles.
// A policy that picks its size does so again at each limit, from the zone's other facts.
uint64_t min_limit_without_recovery(const Tape& tape, const PolicySpec& policy,
                                    const ZoneFacts& zone);

// The lowest limit at and above which a router can fill its RX rings from one zone.
uint64_t limit_to_start(const Scenario& scenario, const PolicySpec& policy, uint32_t zone);

}  // namespace zonesim

// Plays a tape (one zone's recorded calls) at one limit, through the library's own policy code, up
// to the first failure.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/engine/limits/tape.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

// What a run that failed nothing shows about other limits.
struct ProbeResult {
  // The most items that were out of the depot at once. With several depots, it is all the items
  // that the zone came to have, and nothing is known to be unneeded.
  uint64_t peak;
  uint64_t trips;
  // A hash of the run up to the miss that first took the zone to its limit. If a run at a higher
  // limit has the same hash, this limit cut that miss's refill short.
  uint64_t history;
  // How many items of that refill were never needed. It is 0 if that CPU missed again.
  uint64_t unneeded;
};

// Without recovery, whatever the policy says. Empty if an allocation failed. A limit of 0 is none.
// If `zone` has several depots, the tape must have handles.
std::optional<ProbeResult> probe(const Tape& tape, const PolicySpec& policy, uint64_t limit,
                                 const ZoneFacts& zone = {});

}  // namespace zonesim

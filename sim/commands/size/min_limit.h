// The lowest limit at and above which no allocation fails.
#pragma once

#include <cstdint>

#include "sim/commands/size/tape.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

// A zone that recovers fails only when the live items and the call exceed its limit.
inline uint64_t min_limit_with_recovery(const Tape& tape) { return tape.peak_live(); }

// Exact, and the same on any number of cores. The tape has at least one allocation.
uint64_t min_limit_without_recovery(const Tape& tape, const PolicySpec& policy);

}  // namespace zonesim

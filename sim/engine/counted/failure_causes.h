// Why a run failed allocations.
#pragma once

#include "sim/engine/counted/counts.h"

namespace zonesim {

// Completes each zone's first failure, and the need of a router that cannot start. `unlimited` is
// the same input with no limits and no warm-up; without a timeline it shows no leak.
void explain_failures(const Scenario& scenario, const PolicyResult& unlimited,
                      PolicyResult& result);

}  // namespace zonesim

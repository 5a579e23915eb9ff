// A measured time in the user's units.
#pragma once

#include <optional>

#include "sim/engine/counted/counts.h"
#include "sim/engine/timed/timing.h"

namespace zonesim {

// Of so many nanoseconds on each packet, or on each call of a trace.
struct PacketCost {
  double ns;
  double cycles;
  std::optional<double> core_share;  // of one core, at the offered load; empty if that is unknown

  double mpps() const { return 1000 / ns; }  // what one core could do if it did nothing else
};

PacketCost cost_of(double ns, const Timing& timing, const CountedRun& run);

// The least difference that matters: a hundredth of the time that a CPU has for a packet, by
// --service-rate. For a trace it is a hundredth of a core; if it has no times, any difference.
double least_that_matters_ns(const CountedRun& run);

}  // namespace zonesim

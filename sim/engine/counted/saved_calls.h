// The router model's calls, as a trace.
#pragma once

#include "sim/input/save/trace_writer.h"
#include "sim/input/stream/pass.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

// Plays the pass's packets under the scenario's first policy, which matters only where a limit
// makes an allocation fail. The rings' first fill and any warm-up are among the calls.
void save_router_calls(Pass& pass, const Scenario& scenario, TraceFormat format, OutputFile& file);

}  // namespace zonesim

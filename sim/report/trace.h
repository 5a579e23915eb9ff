// What an allocation trace holds, and what it lacks.
#pragma once

#include "sim/input/stream/summary.h"
#include "sim/render/document.h"
#include "sim/render/json.h"

namespace zonesim {

// The calls, objects and CPUs, and any failures and losses.
void add_calls(Facts& facts, const TraceSummary& trace);
// A table under its heading, unless there are no zones.
void add_zones(Document& document, const TraceSummary& trace);

Json to_json(const TraceSummary& trace);

}  // namespace zonesim

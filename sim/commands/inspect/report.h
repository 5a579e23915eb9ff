// What `inspect` found, in each form. The profile is not used for a trace.
#pragma once

#include "sim/commands/inspect/profile.h"
#include "sim/input/stream/summary.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

Document inspect_document(const InputSummary& input, const TrafficProfile& profile, bool charts);
Json inspect_json(const InputSummary& input, const TrafficProfile& profile);
// From that JSON: a row for each CPU, or for each zone of a trace. Each repeats the input's totals.
Rows inspect_rows(const Json& json);

}  // namespace zonesim

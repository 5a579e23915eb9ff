// The JSON that several commands share. docs/reference/counters.md defines the keys, which are
// promised for good.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/render/csv.h"
#include "sim/render/json.h"

namespace zonesim {

// `format` and `warnings`.
Json envelope(const std::vector<std::string>& warnings);

Json to_json(const InputSummary& input);
Json to_json(const Counts& counts);
Json assumptions(const CountedRun& run);
// The envelope, the input, the assumptions and the results.
Json to_json(const CountedRun& run);

// From the JSON of a run, a row for each policy and zone: policy, resolved_policy, zone, the zone's
// keys, the policy's "router.*" keys, and last whatever `extra` gives for that policy and zone.
Rows zone_rows(const Json& run, const std::function<Json(size_t policy, size_t zone)>& extra = {});

}  // namespace zonesim

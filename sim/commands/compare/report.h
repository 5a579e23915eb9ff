// A comparison in each form.
#pragma once

#include "sim/commands/compare/comparison.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

Document compare_document(const Comparison& comparison);
Json compare_json(const Comparison& comparison);
// From that JSON: zone_rows(), with the policy's "timing.*" keys if it was timed.
Rows compare_rows(const Json& json);

}  // namespace zonesim

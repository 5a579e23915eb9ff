// The result of `size` in each form.
#pragma once

#include <string>

#include "sim/commands/size/sizing.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

// The one configuration to deploy, and why. Empty if there is none.
std::optional<std::string> size_verdict(const Sizing& sizing);

Document size_document(const Sizing& sizing);
Json size_json(const Sizing& sizing);
// From that JSON: zone_rows(), with the limits as further columns.
Rows size_rows(const Json& json);

}  // namespace zonesim

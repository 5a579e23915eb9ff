// The result of `size` in each form.
#pragma once

#include <string>

#include "sim/commands/size/sizing.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

Document size_document(const Sizing& sizing);
Json size_json(const Sizing& sizing);
// zone_rows(), with the limits as further columns.
Rows size_rows(const Sizing& sizing);

}  // namespace zonesim

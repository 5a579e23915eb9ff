// Chooses and words what a report shows of a result.
#pragma once

#include "sim/render/document.h"
#include "sim/render/result.h"

namespace zonesim {

// The cautions, the verdict, and then the parts in their order.
Document lay_out(const Result& result, bool verbose);

}  // namespace zonesim

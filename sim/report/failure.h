// The account of a run's first failed allocation.
#pragma once

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"

namespace zonesim {

// Adds nothing if none failed.
void add_first_failure(Document& document, const PolicyResult& result);

}  // namespace zonesim

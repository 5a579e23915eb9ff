// The account of a run's first failed allocation.
#pragma once

#include "sim/engine/counted/counts.h"
#include "sim/render/result.h"

namespace zonesim {

// A row of labelled lines, or null if none failed.
Value first_failure(const PolicyResult& result);

}  // namespace zonesim

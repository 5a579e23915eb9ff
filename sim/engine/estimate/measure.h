// Measures the costs on this machine, each in a small loop of its own. No replay has a part in it.
#pragma once

#include "sim/engine/estimate/costs.h"

namespace zonesim {

// Fills in those that `given` lacks, in well under a second. Throws CannotMeasure.
UnitCosts measure_costs(UnitCosts given = {});

}  // namespace zonesim

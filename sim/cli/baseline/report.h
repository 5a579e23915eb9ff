// Adds the change from a baseline to a reply's document, JSON, CSV rows and warnings.
#pragma once

#include "sim/cli/baseline/change.h"
#include "sim/commands/command.h"

namespace zonesim {

void add_change(Reply& reply, const BaselineChange& change);

}  // namespace zonesim

// A sweep in each form that can be asked for.
#pragma once

#include <string>
#include <vector>

#include "sim/commands/sweep/findings.h"
#include "sim/commands/sweep/sweep.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

std::vector<std::string> names_of_winners(const Sweep& sweep, const CellResult& cell);

// Empty if nothing was played.
Facts sweep_verdict(const Sweep& sweep, const Findings& findings);

Document sweep_document(const Sweep& sweep, const Findings& findings);
Json sweep_json(const Sweep& sweep, const Findings& findings);
Rows sweep_rows(const Sweep& sweep, const Findings& findings);

}  // namespace zonesim

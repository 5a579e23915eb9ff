// The cache model's counts in a report.
#pragma once

#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"

namespace zonesim {

// Cold, last-level and other-CPU lines per packet, for any table. The cells are dashes where the
// model did not run.
std::vector<TextTable::Column> line_columns();
std::vector<std::string> line_cells(const Counts& counts);

// "Cache lines per packet, modelled for 1MiB of L2 per CPU and a last level of 32MiB".
std::string lines_heading(const CountedRun& run);

}  // namespace zonesim

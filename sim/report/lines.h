// The cache model's counts in a report.
#pragma once

#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"

namespace zonesim {

// Cold, last-level and other-CPU lines per packet, for any table. The cells are dashes where the
// model did not run.
std::vector<Table::Column> line_columns();
std::vector<std::string> line_cells(const Counts& counts);

// "Cache lines per packet, modelled for 1MiB of L2 per CPU and a last level of 32MiB".
std::string lines_heading(const CountedRun& run);

// What those columns mean.
inline constexpr const char* kLinesNote =
    "A cold line is in no cache, and a last-level line only in the shared one. An other-CPU line "
    "was last written by another CPU, and is still in that CPU's L2.";

// A row for each zone. Adds nothing if the model did not run.
void add_lines(Document& document, const CountedRun& run, const PolicyResult& result);

}  // namespace zonesim

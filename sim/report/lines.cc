#include "sim/report/lines.h"

#include <fmt/core.h>

#include "sim/base/units.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

constexpr int kDecimals = 3;

}  // namespace

std::vector<TextTable::Column> line_columns() {
  return {{"cold\nlines"}, {"last-level\nlines"}, {"other-CPU\nlines"}};
}

std::vector<std::string> line_cells(const Counts& counts) {
  return {cell(counts.cold_lines_per_packet(), kDecimals),
          cell(counts.llc_lines_per_packet(), kDecimals),
          cell(counts.remote_lines_per_packet(), kDecimals)};
}

std::string lines_heading(const CountedRun& run) {
  return fmt::format("Cache lines per {}, modelled for {} of L2 per CPU and a last level of {}",
                     run.input.kind == InputKind::trace ? "call" : "packet",
                     format_quantity(run.scenario.l2_bytes(), Unit::bytes),
                     format_quantity(run.scenario.llc_bytes(), Unit::bytes));
}

}  // namespace zonesim

#include "sim/report/lines.h"

#include <fmt/core.h>

#include "sim/base/units.h"
#include "sim/report/sections.h"

namespace zonesim {
namespace {

constexpr int kDecimals = 3;

std::vector<std::string> row(const std::string& name, const Counts& counts) {
  std::vector<std::string> cells = line_cells(counts);
  cells.insert(cells.begin(), {name, cell(counts.touched_lines_per_packet(), kDecimals)});
  cells.push_back(cell(counts.first_use_lines));
  return cells;
}

}  // namespace

std::vector<Table::Column> line_columns() {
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

void add_lines(Document& document, const CountedRun& run, const PolicyResult& result) {
  if (!result.total().touched_lines) return;
  Table table{line_columns()};
  table.columns.insert(table.columns.begin(), {{"zone", true}, {"lines\ntouched"}});
  table.columns.push_back({"first uses,\nwhole run"});
  for (const ZoneResult& zone : result.zones) table.rows.push_back(row(zone.name, zone.counts));
  if (result.zones.size() > 1) table.rows.push_back(row("all zones", result.total()));
  document.insert(document.end(), {Heading{lines_heading(run)}, table});
}

}  // namespace zonesim

// Reads the lists, and lays out the full grid or the default one.
#include "sim/commands/sweep/grid.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/units.h"
#include "sim/engine/counted/counted.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

template <class T>
void add_once(std::vector<T>& list, const T& value) {
  if (std::find(list.begin(), list.end(), value) == list.end()) list.push_back(value);
}

std::string value_in(const Scenario& scenario, size_t axis) {
  const auto options = scenario_options();
  const auto option = std::find_if(options.begin(), options.end(),
                                   [&](const auto& known) { return known.name == kAxes[axis]; });
  return option_texts(option->get(scenario)).front();
}

std::string cell_limit() { return "; a sweep runs at most " + plural(kMaxCells, "cell"); }

// One spelling for each value, so that 1k and 1000 are one cell.
Texts read_axis(Scenario scenario, size_t axis, const Texts& lists) {
  Texts values;
  for (const std::string& list : lists) {
    for (size_t start = 0; start <= list.size();) {
      const std::string text = list.substr(start, list.find(',', start) - start);
      start += text.size() + 1;
      set_option(scenario, kAxes[axis], text);
      add_once(values, value_in(scenario, axis));
      if (values.size() > kMaxCells)
        throw OptionError(kAxes[axis], "too many values" + cell_limit());
    }
  }
  return values;
}

std::vector<Cell> every_combination(const Cell& reference, const AxisValues& values) {
  uint64_t count = 1;
  for (const Texts& axis : values) count *= std::max<size_t>(axis.size(), 1);
  if (count > kMaxCells)
    throw UsageError("these lists make " + plural(count, "cell") + cell_limit());

  std::vector<Cell> cells = {reference};
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (values[axis].empty()) continue;
    std::vector<Cell> wider;
    for (const std::string& value : values[axis]) {
      for (Cell cell : cells) {
        cell[axis] = value;
        wider.push_back(cell);
      }
    }
    cells = wider;
  }
  return cells;
}

// A default that the other options rule out is not the user's mistake.
bool can_run(const Scenario& scenario) {
  try {
    validate(scenario);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

std::vector<Cell> one_change_at_a_time(const Grid& grid, const Cell& reference,
                                       const AxisValues& given, size_t axes) {
  const AxisValues defaults = {{{"32", "64", "128", "256", "512", "1024", "2048", "4096"},
                                {"1", "4", "16", "64", "256"},
                                {"queue0", "session", "flow"},
                                {"run-to-completion", "pipeline"},
                                {"0.5", "1", "2"}}};
  std::vector<Cell> cells;
  for (size_t axis = 0; axis < axes; ++axis) {
    if (!given[axis].empty()) continue;
    for (const std::string& value : defaults[axis]) {
      Cell cell = reference;
      cell[axis] = value;
      if (can_run(grid.scenario_of(cell))) add_once(cells, cell);
    }
  }
  add_once(cells, reference);
  return cells;
}

}  // namespace

Scenario Grid::scenario_of(const Cell& cell) const {
  Scenario changed = scenario;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) set_option(changed, kAxes[axis], cell[axis]);
  return changed;
}

std::vector<std::string> Grid::values_of(size_t axis) const {
  Texts values;
  for (const Cell& cell : cells) add_once(values, cell[axis]);
  return values;
}

Grid make_grid(const Scenario& base, const AxisValues& lists, bool is_trace) {
  const size_t axes = is_trace ? 1 : kAxes.size();
  AxisValues values;
  Cell reference;
  bool has_list = false;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    Texts& given = values[axis] = read_axis(base, axis, lists[axis]);
    reference[axis] = value_in(base, axis);
    if (!given.empty() && std::count(given.begin(), given.end(), reference[axis]) == 0)
      reference[axis] = given.front();
    if (axis >= axes) given.clear();
    has_list = has_list || given.size() > 1;
  }
  Grid grid{base, {}};
  grid.scenario = grid.scenario_of(reference);
  grid.cells = has_list ? every_combination(reference, values)
                        : one_change_at_a_time(grid, reference, values, axes);
  for (const Cell& cell : grid.cells) validate(grid.scenario_of(cell));
  grid.reference = std::find(grid.cells.begin(), grid.cells.end(), reference) - grid.cells.begin();
  return grid;
}

}  // namespace zonesim

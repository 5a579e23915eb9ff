// The scenarios that a sweep runs. Each is a cell, in which every policy plays the same input.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "sim/scenario/scenario.h"

namespace zonesim {

// The options that a sweep varies. Only the first applies to a trace.
inline constexpr std::array kAxes = {"capacity", "cpus", "steering", "topology", "speed"};
inline constexpr size_t kCapacityAxis = 0;
inline constexpr size_t kCpusAxis = 1;
inline constexpr size_t kSpeedAxis = 4;
inline constexpr size_t kMaxCells = 4096;

using Cell = std::array<std::string, kAxes.size()>;  // a value for each axis, as its flag takes it
using AxisValues = std::array<std::vector<std::string>, kAxes.size()>;

struct Grid {
  Scenario scenario;  // of the reference cell, from which the others are changes
  std::vector<Cell> cells;
  size_t reference = 0;

  Scenario scenario_of(const Cell& cell) const;
  std::vector<std::string> values_of(size_t axis) const;  // in order of first appearance
};

// `lists` holds what the user gave: comma lists, or nothing. If an axis has several values, the
// grid is every combination. If none has, it changes each axis that was not given, one at a time.
// Throws UsageError.
Grid make_grid(const Scenario& base, const AxisValues& lists, bool is_trace);

}  // namespace zonesim

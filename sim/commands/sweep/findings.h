// What a sweep's cells say: who wins where, and where each curve bends.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "sim/commands/sweep/sweep.h"

namespace zonesim {

// Policies, by their place in the scenario. As in `compare`, failures decide before trips, and
// trips within 1% tie. Empty if the cell is too light or no router can start.
std::vector<size_t> winners_of(const CellResult& cell);

// A curve is level where it stays within a tenth of its whole range of its lowest point. The knee
// is where the level stretch at its lower end begins, if that has two points or more. A curve that
// varies by under a twentieth has none.
std::optional<size_t> knee_of(std::span<const double> curve);

// The pointers are into the Sweep.
struct Findings {
  // The curve runs through the reference cell along the first of capacity, CPUs and speed that
  // varies, in ascending order.
  size_t axis = kCapacityAxis;
  std::vector<const CellResult*> curve;
  std::vector<const CellResult*> knees;  // by policy; null for none

  size_t deciding = 0;                    // cells that have a winner
  std::vector<size_t> wins;               // by policy, ties included
  const CellResult* judged = nullptr;     // the reference cell, or else the first that decides
  std::optional<size_t> winner;           // there; of several, the one with the most wins
  std::vector<const CellResult*> upsets;  // where it loses
};

Findings findings_of(const Sweep& sweep);

}  // namespace zonesim

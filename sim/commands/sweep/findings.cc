// Ranks the policies in each cell, and follows their trips along one axis.
#include "sim/commands/sweep/findings.h"

#include <algorithm>
#include <string>

namespace zonesim {
namespace {

// Trips made while allocations fail are not comparable, so such cells are left out.
std::vector<const CellResult*> curve_along(const Sweep& sweep, size_t axis) {
  std::vector<const CellResult*> curve;
  for (const CellResult& result : sweep.cells) {
    Cell cell = sweep.grid.cells[sweep.grid.reference];
    cell[axis] = result.cell[axis];
    const bool is_sound = std::all_of(result.rows.begin(), result.rows.end(), [](const auto& row) {
      return row.counts.failures == 0 && row.counts.trips_per_1000();
    });
    if (cell == result.cell && is_sound) curve.push_back(&result);
  }
  std::sort(curve.begin(), curve.end(), [&](const CellResult* a, const CellResult* b) {
    return std::stod(a->cell[axis]) < std::stod(b->cell[axis]);
  });
  return curve;
}

const CellResult* knee_for(const std::vector<const CellResult*>& curve, size_t policy) {
  std::vector<double> trips;
  bool is_loaded = false;
  for (const CellResult* cell : curve) {
    trips.push_back(cell->rows[policy].counts.trips_per_1000().value_or(0));
    is_loaded = is_loaded || !cell->too_light;
  }
  const std::optional<size_t> knee = knee_of(trips);
  return knee && is_loaded ? curve[*knee] : nullptr;
}

void judge(const Sweep& sweep, Findings& findings) {
  for (const CellResult& cell : sweep.cells) {
    const std::vector<size_t> winners = winners_of(cell);
    if (winners.empty()) continue;
    ++findings.deciding;
    for (const size_t policy : winners) ++findings.wins[policy];
    if (findings.judged == nullptr || cell.cell == sweep.grid.cells[sweep.grid.reference])
      findings.judged = &cell;
  }
  if (findings.judged == nullptr) return;
  for (const size_t policy : winners_of(*findings.judged)) {
    if (!findings.winner || findings.wins[policy] > findings.wins[*findings.winner])
      findings.winner = policy;
  }
  for (const CellResult& cell : sweep.cells) {
    const std::vector<size_t> winners = winners_of(cell);
    if (!winners.empty() && std::count(winners.begin(), winners.end(), findings.winner) == 0)
      findings.upsets.push_back(&cell);
  }
}

}  // namespace

std::vector<size_t> winners_of(const CellResult& cell) {
  if (cell.too_light) return {};
  const bool failed = std::any_of(cell.rows.begin(), cell.rows.end(), [](const SweepRow& row) {
    return row.counts.failures != 0 || row.cannot_start;
  });
  const auto cost = [&](const SweepRow& row) {
    return failed ? row.counts.failures : row.counts.trips_after_fill();
  };
  uint64_t least = UINT64_MAX;
  for (const SweepRow& row : cell.rows) {
    if (!row.cannot_start) least = std::min(least, cost(row));
  }
  std::vector<size_t> winners;
  for (size_t policy = 0; policy < cell.rows.size(); ++policy) {
    const SweepRow& row = cell.rows[policy];
    if (!row.cannot_start && cost(row) - least <= (failed ? 0 : least / 100))
      winners.push_back(policy);
  }
  return winners;
}

std::optional<size_t> knee_of(std::span<const double> curve) {
  if (curve.size() < 3) return std::nullopt;
  const auto [low, high] = std::minmax_element(curve.begin(), curve.end());
  if (*high - *low <= *high / 20) return std::nullopt;
  const auto is_level = [limit = *low + (*high - *low) / 10](double y) { return y <= limit; };
  const bool falls = curve.front() > curve.back();
  const size_t level =
      falls ? std::find_if_not(curve.rbegin(), curve.rend(), is_level) - curve.rbegin()
            : std::find_if_not(curve.begin(), curve.end(), is_level) - curve.begin();
  if (level < 2) return std::nullopt;
  return falls ? curve.size() - level : level - 1;
}

Findings findings_of(const Sweep& sweep) {
  const size_t policies = sweep.grid.scenario.policies.size();
  Findings findings;
  for (const size_t axis : {kSpeedAxis, kCpusAxis, kCapacityAxis}) {
    if (sweep.grid.values_of(axis).size() > 1) findings.axis = axis;
  }
  findings.curve = curve_along(sweep, findings.axis);
  for (size_t policy = 0; policy < policies; ++policy)
    findings.knees.push_back(knee_for(findings.curve, policy));
  findings.wins.resize(policies);
  judge(sweep, findings);
  return findings;
}

}  // namespace zonesim

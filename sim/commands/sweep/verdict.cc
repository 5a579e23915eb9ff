// Says what a sweep found.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/sweep/report.h"
#include "sim/report/run.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

std::string where(const Grid& grid, const Cell& cell) {
  const std::string flags = flags_of(grid, cell);
  return flags.empty() ? "under the assumptions below" : "with " + flags;
}

std::string on_winner(const Sweep& sweep, const Findings& findings, size_t winner) {
  const size_t policies = findings.wins.size();
  if (findings.deciding == 1) {
    const Texts winners = names_of_winners(sweep, *findings.judged);
    return fmt::format("{} {} {}. No other run tests that.", list_words(winners, "and"),
                       winners.size() == 1 ? "was best" : "tied",
                       where(sweep.grid, findings.judged->cell));
  }
  const std::string runs = with_commas(findings.deciding) + " runs that had enough load to tell";
  if (findings.wins[winner] != findings.deciding) {
    return fmt::format(
        "The best policy depends on the options. {} was best or tied {}, and in {} of the {}.",
        sweep.grid.base.policies[winner], where(sweep.grid, findings.judged->cell),
        with_commas(findings.wins[winner]), runs);
  }
  Texts unbeaten;
  for (size_t policy = 0; policy < policies; ++policy) {
    if (findings.wins[policy] == findings.deciding)
      unbeaten.push_back(sweep.grid.base.policies[policy]);
  }
  const std::string all = (findings.deciding == 2 ? "both" + runs.substr(1) : "all " + runs);
  if (unbeaten.size() == policies) return fmt::format("The policies tied in {}.", all);
  return fmt::format("{} {} best or tied in {}.", list_words(unbeaten, "and"),
                     unbeaten.size() == 1 ? "was" : "were", all);
}

// With one policy, the question is which options suit it.
std::string on_only_policy(const Sweep& sweep) {
  std::vector<const CellResult*> sound;
  for (const CellResult& result : sweep.cells) {
    if (is_sound(result)) sound.push_back(&result);
  }
  const std::string& name = sweep.grid.base.policies.front();
  if (sound.empty()) return name + " had failed allocations in every run.";
  const auto rate = [](const CellResult* result) {
    return result->rows[0].counts.trips_per_1000();
  };
  const auto [least, most] = std::ranges::minmax(sound, {}, rate);
  const size_t failed = std::ranges::count_if(
      sweep.cells, [](const CellResult& result) { return result.rows[0].counts.failures != 0; });
  const std::string failures =
      failed == 0 ? "" : fmt::format(" Allocations failed in {}.", plural(failed, "other run"));
  if (rate(least) == rate(most)) {
    return fmt::format("{} made {} trips per 1000 objects in {}.{}", name,
                       written(rate(least), with_decimals(2)), plural(sound.size(), "run"),
                       failures);
  }
  return fmt::format("{} made from {} trips per 1000 objects, {}, to {}, {}.{}", name,
                     written(rate(least), with_decimals(2)), where(sweep.grid, least->cell),
                     written(rate(most), with_decimals(2)), where(sweep.grid, most->cell),
                     failures);
}

std::string on_ranking(const Sweep& sweep, const Findings& findings) {
  const size_t light = std::ranges::count(sweep.cells, true, &CellResult::too_light);
  if (light == sweep.cells.size())
    return "Every run is too light to name a winner: add load with --loop or --subscribers.";
  if (!findings.winner)
    return "No policy wins: in every run the router cannot start or the load is too light.";
  std::string text = findings.wins.size() > 1 ? on_winner(sweep, findings, *findings.winner)
                                              : on_only_policy(sweep);
  size_t distinct_light = 0;
  for (size_t index = 0; index < sweep.cells.size(); ++index)
    distinct_light += sweep.cells[index].too_light && !findings.repeats[index] ? 1 : 0;
  if (distinct_light != 0 && findings.wins.size() > 1)
    text += fmt::format(" {} had too little.", plural(distinct_light, "other run"));
  const auto is_size = [](const SweepAxis& axis) { return axis.name == "size"; };
  const auto [least, most] = std::ranges::minmax(findings.judged->rows, {}, &SweepRow::capacity);
  if (std::ranges::any_of(sweep.grid.axes, is_size) && least.capacity != 0 &&
      most.capacity > least.capacity + 1) {  // more than by a slot
    text +=
        " At equal size these policies hold different numbers of items; a list for --capacity "
        "compares them at equal memory.";
  }
  return text +
         " A sweep ranks by failed allocations, then by trips to the depot, not by time; "
         "zonesim compare measures that.";
}

std::string on_no_effect(const Sweep& sweep, const Findings& findings) {
  Texts titles;
  for (const SweepAxis* axis : findings.no_effect) titles.push_back(axis->title());
  std::string text;
  if (!titles.empty())
    text = list_words(titles, "and") + " had no effect on any policy's trips or failures.";
  const size_t repeats = sweep.cells.size() - findings.distinct;
  if (repeats == 0) return text;
  return text + fmt::format("{}{} gave the same counts as another, and {} not counted as evidence.",
                            text.empty() ? "" : " ", plural(repeats, "run"),
                            repeats == 1 ? "is" : "are");
}

}  // namespace

std::vector<std::string> names_of_winners(const Sweep& sweep, const CellResult& cell) {
  Texts names;
  for (const size_t policy : winners_of(cell)) names.push_back(sweep.grid.base.policies[policy]);
  return names;
}

std::string flags_of(const Grid& grid, const Cell& cell) {
  std::string flags;
  for (size_t axis = 0; axis < cell.size(); ++axis) {
    if (cell[axis] != grid.cells[grid.reference][axis])
      flags += (flags.empty() ? "" : " ") + grid.axes[axis].with(cell[axis]);
  }
  return flags;
}

void add_verdict(Result& result, const Sweep& sweep, const Findings& findings) {
  if (sweep.cells.empty() || sweep.about.input.delivered == 0) return result.set("verdict", {});
  if (!sweep.about.has_allocations()) return result.conclude(kNoAllocationsVerdict);
  std::string text = on_ranking(sweep, findings);
  if (sweep.interrupted()) {
    text = fmt::format("Interrupted after {} of {}. {}", with_commas(sweep.cells.size()),
                       plural(sweep.grid.cells.size(), "run"), text);
  }
  const std::string no_effect = on_no_effect(sweep, findings);
  result.conclude(no_effect.empty() ? text : text + " " + no_effect);
}

}  // namespace zonesim

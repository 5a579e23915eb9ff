#include "sim/commands/study/shared/study.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/base/text.h"

namespace zonesim {
namespace {

// Conditional if the decided ones differ; failing that, inconclusive if any is; and otherwise what
// they all are.
Outcome combined(std::set<Outcome> outcomes) {
  const bool is_open = outcomes.erase(Outcome::inconclusive) != 0;
  if (outcomes.size() > 1 || outcomes.contains(Outcome::conditional)) return Outcome::conditional;
  return is_open || outcomes.empty() ? Outcome::inconclusive : *outcomes.begin();
}

}  // namespace

Finding judge_cases(Finding finding, const std::string& lead, std::span<const TriedCase> cases) {
  std::set<Outcome> outcomes;
  std::vector<std::string> figures;
  std::vector<std::string> holding;
  for (const auto& [name, outcome, figure] : cases) {
    outcomes.insert(outcome);
    figures.push_back(fmt::format("{} {} {}", figure, lead, name));
    if (outcome == Outcome::holds) holding.push_back(name);
  }
  if (finding.measured.empty()) finding.measured = list_words(figures, "and");
  finding.outcome = combined(outcomes);
  if (finding.outcome == Outcome::conditional)
    finding.condition = lead + " " + list_words(holding, "and");
  return finding;
}

Outcome overall(std::span<const Finding> findings) {
  std::set<Outcome> outcomes;
  for (const Finding& finding : findings) {
    if (finding.is_claim()) outcomes.insert(finding.outcome);
  }
  return combined(outcomes);
}

std::string range_text(std::span<const double> values, int decimals) {
  if (values.empty()) return "";
  const std::string least = fmt::format("{:.{}f}", std::ranges::min(values), decimals);
  const std::string most = fmt::format("{:.{}f}", std::ranges::max(values), decimals);
  return least == most ? least : least + " to " + most;
}

}  // namespace zonesim

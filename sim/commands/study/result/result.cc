#include "sim/commands/study/result/result.h"

#include <algorithm>

namespace zonesim {
namespace {

std::string parts_with(std::span<const Finding> findings, Outcome outcome) {
  std::string parts;
  for (const Finding& finding : findings) {
    if (finding.outcome != outcome) continue;
    parts.append(parts.empty() ? "" : "; ").append(finding.measure);
    if (outcome == Outcome::conditional) parts.append(", only ").append(finding.condition);
  }
  return parts;
}

}  // namespace

Outcome overall(std::span<const Finding> findings) {
  if (findings.empty()) return Outcome::fails;
  const auto like_first = [&](const Finding& one) { return one.outcome == findings[0].outcome; };
  return std::ranges::all_of(findings, like_first) ? findings[0].outcome : Outcome::conditional;
}

std::string study_verdict(std::span<const Finding> findings) {
  if (overall(findings) == Outcome::holds) return "The claim holds.";
  if (overall(findings) == Outcome::fails) return "The claim does not hold.";
  std::string verdict = "The claim holds only under conditions.";
  for (const auto& [outcome, lead] :
       {std::pair(Outcome::holds, " Holds: "), std::pair(Outcome::conditional, " In part: "),
        std::pair(Outcome::fails, " Does not hold: ")}) {
    const std::string parts = parts_with(findings, outcome);
    if (!parts.empty()) verdict.append(lead).append(parts).append(".");
  }
  return verdict;
}

}  // namespace zonesim

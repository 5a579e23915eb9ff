#include "sim/commands/study/result/result.h"

#include <set>

namespace zonesim {

Outcome overall(std::span<const Finding> findings) {
  std::set<Outcome> outcomes;
  for (const Finding& finding : findings) {
    if (finding.is_claim) outcomes.insert(finding.outcome);
  }
  const bool is_open = outcomes.erase(Outcome::inconclusive) != 0;
  if (outcomes.size() > 1 || outcomes.contains(Outcome::conditional)) return Outcome::conditional;
  return is_open || outcomes.empty() ? Outcome::inconclusive : *outcomes.begin();
}

}  // namespace zonesim

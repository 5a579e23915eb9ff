// One unlimited run for the counts, one recording, and a search for each policy and zone.
#include "sim/commands/size/sizing.h"

#include <map>
#include <utility>

#include "sim/base/units.h"
#include "sim/commands/size/min_limit.h"
#include "sim/commands/size/platforms.h"
#include "sim/commands/size/worst_case.h"
#include "sim/commands/size/zone_tapes.h"
#include "sim/engine/counted/counted.h"

namespace zonesim {
namespace {

std::string no_guarantee(const InputSummary& input) {
  std::string seen = plural(input.delivered, input.kind == InputKind::trace ? "call" : "packet");
  if (input.delivered_duration_ns != 0)
    seen += " in " + rounded_duration(input.delivered_duration_ns);
  return "a short capture is no guarantee: these limits are exact for the " + seen +
         " played, with no margin, and a busier moment needs more";
}

}  // namespace

Sizing size_zones(const Input& input, Scenario scenario) {
  const bool had_limits = !std::exchange(scenario.limits, {}).empty();
  Sizing sizing{run_counted(input, scenario), {}, {}};
  CountedRun& run = sizing.run;
  const ZoneTapes recording = record_calls(input, scenario);

  // Policies that differ only in recovery, or in their spelling, share a search.
  std::map<std::pair<std::string, size_t>, uint64_t> found;
  const auto find_limit = [&](PolicySpec policy, size_t zone) -> std::optional<uint64_t> {
    const Tape& tape = recording.tapes.at(zone);
    if (run.input.delivered == 0 || tape.peak_live() == 0) return std::nullopt;
    policy.recover = false;
    const auto [entry, is_new] = found.try_emplace({resolved_text(policy), zone});
    if (is_new) entry->second = min_limit_without_recovery(tape, policy);
    return entry->second;
  };

  for (const PolicyResult& result : run.results) {
    std::vector<ZoneSize>& sizes = sizing.sizes.emplace_back(result.zones.size());
    for (size_t zone = 0; zone < sizes.size(); ++zone) {
      ZoneSize& size = sizes[zone];
      size.without_recovery = find_limit(result.policy, zone);
      if (size.without_recovery)
        size.with_recovery = min_limit_with_recovery(recording.tapes[zone]);
      size.min_limit = result.policy.recover ? size.with_recovery : size.without_recovery;
      size.worst_case = worst_case(scenario.router, result, recording, zone);
    }
  }
  sizing.settings = platform_settings(run, find_limit);

  if (had_limits) run.warnings.emplace_back("size finds the limits, so --limit has no effect");
  if (scenario.router.warm_up_ns != 0) {
    run.warnings.emplace_back(
        "the limits cover the warm-up too, though the counts and peaks leave it out");
  }
  if (run.input.delivered != 0) run.warnings.push_back(no_guarantee(run.input));
  return sizing;
}

}  // namespace zonesim

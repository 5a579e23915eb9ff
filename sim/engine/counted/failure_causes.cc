#include "sim/engine/counted/failure_causes.h"

#include <algorithm>
#include <span>

#include "sim/engine/limits/min_limit.h"

namespace zonesim {
namespace {

// Load comes and goes, but a leak never gives back: so each quarter of the run has a higher floor
// than the one before, and the run ends near its peak.
bool keeps_rising(const ZoneResult& zone) {
  constexpr size_t kParts = 4;
  constexpr uint64_t kStepsToPeak = 20;  // a floor must rise by one of these
  const std::span<const Occupancy> points = zone.timeline;
  if (points.size() < 4 * kParts) return false;
  uint64_t floor = 0;
  for (size_t part = 0; part < kParts; ++part) {
    const auto stretch = points.subspan(part * points.size() / kParts, points.size() / kParts);
    const uint64_t next = std::ranges::min(stretch, {}, &Occupancy::live).live();
    if (part != 0 && next <= floor + zone.counts.peak_live / kStepsToPeak) return false;
    floor = next;
  }
  return 4 * zone.counts.used >= 3 * zone.counts.peak_live;
}

void explain(const PolicyResult& unlimited, PolicyResult& result) {
  const auto is_exhausted = [&](size_t zone) {
    const uint64_t limit = result.zones[zone].limit;
    return limit != 0 && unlimited.zones[zone].counts.peak_live > limit;
  };
  size_t first_exhausted = 0;
  while (first_exhausted < result.zones.size() && !is_exhausted(first_exhausted)) ++first_exhausted;

  for (size_t zone = 0; zone < result.zones.size(); ++zone) {
    std::optional<Failure>& failure = result.zones[zone].first_failure;
    if (!failure) continue;
    failure->most_live = unlimited.zones[zone].counts.peak_live;
    if (first_exhausted == result.zones.size()) continue;
    const ZoneResult& blamed = unlimited.zones[is_exhausted(zone) ? zone : first_exhausted];
    failure->cause = keeps_rising(blamed) ? Failure::Cause::leak : Failure::Cause::exhaustion;
    failure->exhausted_zone = blamed.name;
    failure->most_live = blamed.counts.peak_live;
  }
}

}  // namespace

void explain_failures(const Scenario& scenario, const PolicyResult& unlimited,
                      PolicyResult& result) {
  explain(unlimited, result);
  const ZoneResult* const zone = result.first_to_fail();
  if (!result.cannot_start() || zone == nullptr) return;
  result.router->cannot_start_rings_need =
      limit_to_start(scenario, result.policy, zone - result.zones.data());
}

}  // namespace zonesim

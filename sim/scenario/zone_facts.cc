#include "sim/scenario/zone_facts.h"

#include <algorithm>

namespace zonesim {
namespace {

// The limits on mbufs and clusters follow from the memory, and are too high to shrink a bucket.
constexpr uint64_t kStockBuffers = uint64_t{1} << 30;

}  // namespace

ZoneFacts facts_of(const Scenario& scenario, const ZoneSpec& zone) {
  const uint64_t stock = zone.role == ZoneRole::item ? kStockNetgraphItems : kStockBuffers;
  const uint64_t limit = scenario.limit_of(zone);
  return {zone.size, limit != 0 ? limit : stock, scenario.router.cpus};
}

ZoneFacts facts_of(const Scenario& scenario, const TraceZone& zone, uint64_t trace_cpus) {
  uint64_t limit = scenario.limit_of(zone.name);
  if (limit == 0 && zone.name.starts_with("mbuf")) limit = kStockBuffers;
  if (limit == 0 && zone.name.starts_with("NetGraph")) limit = kStockNetgraphItems;
  const uint64_t given = scenario.router.cpus != RouterOptions().cpus ? scenario.router.cpus : 1;
  return {zone.item_size, limit, std::max(trace_cpus, given)};
}

bool any_policy_picks_size(const Scenario& scenario) {
  return std::ranges::any_of(scenario.policies, [&](const std::string& text) {
    return parse_policy(text, scenario.capacity).picks_size;
  });
}

}  // namespace zonesim

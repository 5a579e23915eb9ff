#include "sim/scenario/zone_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace zonesim {
namespace {

// The limits on mbufs and clusters follow from the memory, and are too high to shrink a bucket.
constexpr uint64_t kStockBuffers = uint64_t{1} << 30;

using Names = std::vector<std::string>;

// Of the zone's many names, those that the policies use. A pool's own come before shared ones.
Names names_of(const Scenario& scenario, const ZoneSpec& zone) {
  Names names = {zone.name};
  for (const std::string& text : scenario.policies) {
    for (const auto& exception : parse_policy(text, scenario.capacity).exceptions) {
      if (!is_called(zone, exception.zone)) continue;
      names.insert(is_singled_out(zone, exception.zone) ? names.begin() : names.end(),
                   exception.zone);
    }
  }
  return names;
}

bool is_called(const TraceZone& zone, std::string_view name) { return zone.name == name; }
bool is_singled_out(const TraceZone& /*zone*/, std::string_view /*name*/) { return false; }

template <class Zone>
void check_zones(const Scenario& scenario, std::span<const Zone> zones) {
  if (zones.empty()) return;
  for (const std::string& text : scenario.policies) {
    Names earlier;
    for (const auto& exception : parse_policy(text, scenario.capacity).exceptions) {
      const std::string& name = exception.zone;
      const auto zone =
          std::ranges::find_if(zones, [&](const Zone& one) { return is_called(one, name); });
      if (zone == zones.end()) {
        Names known;
        for (const Zone& one : zones) known.emplace_back(one.name);
        throw OptionError("policy", text, unknown_word("zone", name, known));
      }
      for (const std::string& other : earlier) {
        if (!is_called(*zone, other) || is_singled_out(*zone, other) != is_singled_out(*zone, name))
          continue;
        throw OptionError(
            "policy", text,
            fmt::format("'{}' and '{}' are the same zone: use one name", other, name));
      }
      earlier.push_back(name);
    }
  }
}

}  // namespace

ZoneFacts facts_of(const Scenario& scenario, const ZoneSpec& zone) {
  const uint64_t stock = zone.role == ZoneRole::item ? kStockNetgraphItems : kStockBuffers;
  const uint64_t limit = scenario.limit_of(zone);
  return {zone.size, limit != 0 ? limit : stock, scenario.router.cpus, names_of(scenario, zone)};
}

ZoneFacts facts_of(const Scenario& scenario, const TraceZone& zone, uint64_t trace_cpus) {
  uint64_t limit = scenario.limit_of(zone.name);
  if (limit == 0 && zone.name.starts_with("mbuf")) limit = kStockBuffers;
  if (limit == 0 && zone.name.starts_with("NetGraph")) limit = kStockNetgraphItems;
  const uint64_t given = scenario.router.cpus != RouterOptions().cpus ? scenario.router.cpus : 1;
  return {zone.item_size, limit, std::max(trace_cpus, given), {zone.name}};
}

void check_policy_zones(const Scenario& scenario, std::span<const ZoneSpec> zones) {
  check_zones(scenario, zones);
}

void check_policy_zones(const Scenario& scenario, std::span<const TraceZone> zones) {
  check_zones(scenario, zones);
}

bool any_policy_picks_size(const Scenario& scenario) {
  return std::ranges::any_of(scenario.policies, [&](const std::string& text) {
    return std::ranges::any_of(parse_policy(text, scenario.capacity).parts(),
                               &PolicySpec::picks_size);
  });
}

}  // namespace zonesim

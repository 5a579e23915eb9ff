// Finds the limit and the preallocation that apply to a zone.
#include "sim/scenario/scenario.h"

#include <fmt/core.h>

#include "sim/base/error.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

// A pool's own name counts before one that all the pools share, and that before a bare number. Of
// equals, the last wins.
uint64_t items_for(const std::vector<ZoneItems>& list, const ZoneSpec& zone, uint64_t otherwise) {
  int best = 1;
  for (const auto& [name, items] : list) {
    int rank = is_singled_out(zone, name) ? 3 : is_called(zone, name) ? 2 : 0;
    if (name.empty()) rank = zone.role == ZoneRole::item ? 0 : 1;
    if (rank < best) continue;
    best = rank;
    otherwise = items;
  }
  return otherwise;
}

uint64_t items_for(const std::vector<ZoneItems>& list, std::string_view trace_zone) {
  uint64_t of_all = 0;
  for (const auto& [name, items] : list) {
    if (name == trace_zone) return items;
    if (name.empty()) of_all = items;
  }
  return of_all;
}

void check(std::string_view zone, uint64_t items, uint64_t limit) {
  if (limit == 0 || items <= limit) return;
  throw OptionError("preallocate", fmt::format("{} cannot start with {}, since its --limit is {}",
                                               zone, plural(items, "item"), with_commas(limit)));
}

}  // namespace

uint64_t Scenario::limit_of(const ZoneSpec& zone) const { return items_for(limits, zone, 0); }

uint64_t Scenario::limit_of(std::string_view trace_zone) const {
  return items_for(limits, trace_zone);
}

uint64_t Scenario::preallocated(const ZoneSpec& zone) const {
  const bool is_whole = router.platform->whole_pool && !pools_grow;
  return items_for(preallocations, zone, is_whole ? limit_of(zone) : 0);
}

uint64_t Scenario::preallocated(const TraceZone& zone) const {
  return items_for(preallocations, zone.name);
}

void check_preallocation(const Scenario& scenario, const ZoneSpec& zone) {
  check(zone.name, scenario.preallocated(zone), scenario.limit_of(zone));
}

void check_preallocation(const Scenario& scenario, const TraceZone& zone) {
  check(zone.name, scenario.preallocated(zone), scenario.limit_of(zone.name));
}

}  // namespace zonesim

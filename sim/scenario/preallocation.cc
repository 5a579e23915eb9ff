#include "sim/scenario/preallocation.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

constexpr uint64_t kMostPreallocated = UINT32_MAX;  // as in a DPDK pool

void check(std::string_view zone, uint64_t items, uint64_t limit) {
  if (limit == 0 || items <= limit) return;
  throw OptionError("preallocate", fmt::format("{} cannot start with {}, since its --limit is {}",
                                               zone, plural(items, "item"), with_commas(limit)));
}

}  // namespace

// A pool's own name counts before one that all the pools share, and that before a bare number.
uint64_t Scenario::preallocated(const ZoneSpec& zone) const {
  uint64_t items = router.platform->whole_pool ? limit_of(zone) : 0;
  int best = 0;
  for (const Preallocation& given : preallocations) {
    int rank = zone.role == ZoneRole::item ? 0 : 1;
    if (!given.zone.empty())
      rank = is_singled_out(zone, given.zone) ? 3 : is_called(zone, given.zone) ? 2 : 0;
    if (rank == 0 || rank < best) continue;
    best = rank;
    items = given.items;
  }
  return items;
}

uint64_t Scenario::preallocated(const TraceZone& zone) const {
  uint64_t items = 0;
  for (const Preallocation& given : preallocations) {
    if (given.zone == zone.name) return given.items;
    if (given.zone.empty()) items = given.items;
  }
  return items;
}

void add_preallocation(Scenario& scenario, std::string_view text) {
  const size_t equals = text.rfind('=');  // a trace's zone may have one in its name
  const bool is_bare = equals == std::string_view::npos;
  const std::optional<uint64_t> items =
      parse_quantity(is_bare ? text : text.substr(equals + 1), Unit::count);
  if (!items || equals == 0)
    throw UsageError(fmt::format("expected N or ZONE=N, such as mbuf=16384, got '{}'", text));
  if (*items > kMostPreallocated) {
    throw UsageError(
        fmt::format("expected at most {}, got '{}'", plural(kMostPreallocated, "item"), text));
  }
  Preallocation given{std::string(text.substr(0, is_bare ? 0 : equals)), *items};
  std::erase_if(scenario.preallocations,
                [&](const Preallocation& old) { return old.zone == given.zone; });
  scenario.preallocations.push_back(std::move(given));
}

std::vector<std::string> preallocation_texts(const Scenario& scenario) {
  std::vector<std::string> texts;
  texts.reserve(scenario.preallocations.size());
  for (const auto& [zone, items] : scenario.preallocations)
    texts.push_back(fmt::format("{}{}{}", zone, zone.empty() ? "" : "=", items));
  return texts;
}

void check_preallocation(const Scenario& scenario, const ZoneSpec& zone) {
  check(zone.name, scenario.preallocated(zone), scenario.limit_of(zone));
}

void check_preallocation(const Scenario& scenario, const TraceZone& zone) {
  check(zone.name, scenario.preallocated(zone), scenario.limit_of(zone.name));
}

}  // namespace zonesim

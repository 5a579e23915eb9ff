// Reduces names to what the eye compares. It decides only a warning, so it can be rough.
#include "sim/input/trace/zone_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/base/strings.h"
#include "sim/base/text.h"
#include "sim/input/trace/trace_reader.h"

namespace zonesim {
namespace {

std::string without_colour_codes(std::string name) {
  for (size_t at = name.find("\x1b["); at != name.npos; at = name.find("\x1b[", at)) {
    name.erase(at, std::min(name.find('m', at), name.size() - 1) + 1 - at);
  }
  return name;
}

std::string skeleton(const std::string& name) {
  return std::string(strings::trim(folded(without_colour_codes(name)), " .,;:*'\"`"));
}

}  // namespace

std::string look_alike_warning(std::span<const TraceZone> zones) {
  std::map<std::string, std::string_view> seen;
  for (const TraceZone& zone : zones) {
    const auto [first, is_new] = seen.emplace(skeleton(zone.name), zone.name);
    if (is_new) continue;
    return fmt::format(
        "zones {} and {} look alike but are counted apart; if they are one zone, "
        "spell them the same",
        excerpt(first->second), excerpt(zone.name));
  }
  return {};
}

std::string DistinctNames::claim(std::string name) {
  name = name.empty() ? kDefaultZone : name.substr(0, kMaxZoneNameBytes);
  const auto [first, is_new] = uses_.emplace(name, 1);
  if (is_new) return name;
  while (true) {
    const std::string suffix = fmt::format("#{}", ++first->second);
    std::string numbered = name.substr(0, kMaxZoneNameBytes - suffix.size()) + suffix;
    if (uses_.emplace(numbered, 1).second) return numbered;
  }
}

}  // namespace zonesim

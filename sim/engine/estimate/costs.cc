#include "sim/engine/estimate/costs.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace zonesim {
namespace {

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

CostKind kind_called(std::string_view key) {
  std::vector<std::string> keys;
  for (const CostName& name : kCostNames) {
    if (key == name.key) return name.kind;
    keys.emplace_back(name.key);
  }
  throw OptionError("cost", unknown_word("cost", key, keys));
}

// Costs need their own parser: other options take only whole nanoseconds, and read a bare number as
// seconds.
std::optional<double> parse_ns(std::string_view text) {
  constexpr double kMostNs = 1e9;
  double value = 0;
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (error != std::errc() || text.starts_with('-')) return std::nullopt;
  const std::string_view unit = trimmed({stop, end});
  if (unit == "us" || unit == "µs") {
    value *= 1000;
  } else if (unit != "ns" && text != "0") {
    return std::nullopt;
  }
  return value <= kMostNs ? std::optional(value) : std::nullopt;
}

}  // namespace

UnitCosts parse_costs(std::string_view text, UnitCosts earlier) {
  for (size_t start = 0; start <= text.size();) {
    const size_t comma = std::min(text.find(',', start), text.size());
    const std::string_view part = text.substr(start, comma - start);
    start = comma + 1;
    const size_t equals = part.find('=');
    if (equals == std::string_view::npos) {
      throw OptionError(
          "cost", fmt::format("expected NAME=TIME, such as trip=80ns,call=1.5ns, got '{}'", text));
    }
    const CostKind kind = kind_called(trimmed(part.substr(0, equals)));
    const std::optional<double> ns = parse_ns(trimmed(part.substr(equals + 1)));
    if (!ns) {
      throw OptionError(
          "cost",
          fmt::format("expected ns or us, from 0 to a second, such as 1.5ns, got '{}'", part));
    }
    earlier[kind] = {*ns, UnitCost::Origin::given};
  }
  return earlier;
}

}  // namespace zonesim

#include "sim/commands/command.h"

#include <fmt/core.h>

#include <charconv>

#include "sim/base/error.h"
#include "sim/engine/counted/counted.h"

namespace zonesim {

std::optional<uint64_t> Request::quantity(const std::string& name, Unit unit, uint64_t low,
                                          uint64_t high) const {
  if (!options.contains(name)) return std::nullopt;
  const std::string& text = options.at(name).back();
  const std::optional<uint64_t> value = parse_quantity(text, unit);
  if (value && *value >= low && *value <= high) return value;
  throw OptionError(
      name, fmt::format("expected {} to {}, got '{}'",
                        format_quantity(low, unit == Unit::bytes ? Unit::count : unit),
                        format_quantity(high, unit == Unit::bytes ? Unit::count : unit), text));
}

// The percent sign is required, except after 0, because a bare 0.05 might mean 5% or 0.05%.
std::optional<double> Request::share(const std::string& name, double low, double high) const {
  if (!options.contains(name)) return std::nullopt;
  const std::string& text = options.at(name).back();
  double percent = -1;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  const bool is_marked = std::string_view(end) == "%" || text == "0";
  if (is_marked && percent >= 100 * low && percent <= 100 * high) return percent / 100;
  throw OptionError(name, fmt::format("expected {:g}% to {:g}%, with the sign, got '{}'", 100 * low,
                                      100 * high, text));
}

Scenario checked_scenario(const Request& request, const std::vector<std::string>& policies) {
  Scenario scenario = request.scenario;
  if (scenario.policies.empty()) scenario.policies = policies;
  validate(scenario);
  return scenario;
}

}  // namespace zonesim

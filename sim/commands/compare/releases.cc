#include "sim/commands/compare/releases.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/engine/counted/counts.h"

namespace zonesim {
namespace {

std::string on_fewest(const std::vector<PolicyResult>& results) {
  const auto trips = [](const PolicyResult& result) { return result.total().trips_after_fill(); };
  const auto [best, worst] = std::ranges::minmax_element(results, {}, trips);
  if (is_too_light(results)) return "they make too few trips to tell";
  if (trips(*worst) - trips(*best) <= trips(*best) / 100) return "they tie on trips";
  return fmt::format(
      "{} makes {:.0f}% fewer trips than {}", best->policy.info->traits.name,
      100 - 100.0 * static_cast<double>(trips(*best)) / static_cast<double>(trips(*worst)),
      worst->policy.info->traits.name);
}

}  // namespace

std::vector<std::string> releases_to_compare(const Scenario& scenario) {
  std::vector<PolicySpec> releases;
  for (const std::string& text : scenario.policies) {
    const PolicySpec policy = parse_policy(text, scenario.capacity);
    const auto has_its_rule = [&](const PolicySpec& other) {
      return other.info->rule == policy.info->rule;
    };
    if (policy.info->rule.starts_with("dpdk-") && std::ranges::none_of(releases, has_its_rule))
      releases.push_back(policy);
  }
  if (releases.size() < 2) return {};

  // Use a capacity that every release's cache can be sized to.
  const uint32_t capacity =
      std::min<size_t>(releases[0].geometry().bucket_items, releases[0].info->traits.max_size);
  std::vector<std::string> policies;
  for (const bool by_size : {true, false}) {
    for (const PolicySpec& release : releases) {
      const std::string name(release.info->traits.name);
      policies.push_back(fmt::format(
          "{}:size={}", name, by_size ? releases[0].size : parse_policy(name, capacity).size));
    }
  }
  return policies;
}

std::optional<ReleaseComparison> compare_releases(const std::vector<PolicyResult>& results) {
  if (results.empty()) return std::nullopt;
  const auto middle = results.begin() + std::ssize(results) / 2;
  return ReleaseComparison{{results.begin(), middle}, {middle, results.end()}};
}

std::string on_releases(const ReleaseComparison& releases) {
  const std::string by_size = on_fewest(releases.equal_size);
  const std::string by_capacity = on_fewest(releases.equal_capacity);
  if (by_size == by_capacity)
    return fmt::format("At equal size and at equal capacity {}.", by_size);
  return fmt::format("At equal size {}. At equal capacity {}.", by_size, by_capacity);
}

}  // namespace zonesim

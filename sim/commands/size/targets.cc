#include "sim/commands/size/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/base/text.h"
#include "sim/engine/limits/probe.h"

namespace zonesim {
namespace {

// Each release of each platform.
std::vector<std::pair<const Platform*, Release>> all_releases() {
  std::vector<std::pair<const Platform*, Release>> releases;
  for (const Platform* platform : kPlatforms) {
    for (const Release& release : platform->releases) releases.emplace_back(platform, release);
  }
  return releases;
}

PolicySpec with_size(std::string_view policy, uint32_t size) {
  return parse_policy(fmt::format("{}:size={}", policy, size), 0);
}

// That of the router's mbufs, or of a trace's only zone.
const PolicySpec& leading_policy(const PolicyResult& result) {
  return result.router || result.zones.size() == 1 ? result.zones.front().policy : result.policy;
}

// The smallest usual size that is not clearly worse than the largest, under either current rule.
uint32_t choose_cache_size(Sizing& sizing, const ZoneTapes& calls) {
  constexpr std::array<uint32_t, 3> kSizes = {128, 256, 512};
  const Scenario& scenario = sizing.run.scenario;
  if (scenario.capacity != Scenario().capacity) {
    sizing.cache_reason = "The cache is the largest that keeps to --capacity in every release.";
    return parse_policy("dpdk-22.11", scenario.capacity).size;
  }
  const auto busiest = std::ranges::max_element(calls.tapes, {}, &Tape::objects);
  if (!sizing.has_input() || busiest == calls.tapes.end() || busiest->objects() == 0) {
    sizing.cache_reason = "With no traffic to go by, the cache has the size of DPDK's examples.";
    return kSizes[1];
  }

  const auto trips_at = [&](uint32_t size) {
    uint64_t trips = 0;
    for (const char* policy : {"dpdk-22.11", "dpdk-26.07"})
      trips = std::max(trips, probe(*busiest, with_size(policy, size), 0).value_or(Passed{}).trips);
    return 1000.0 * static_cast<double>(trips) / static_cast<double>(busiest->objects());
  };
  std::array<double, kSizes.size()> trips{};
  std::ranges::transform(kSizes, trips.begin(), trips_at);
  // A refill of over half the size passes the cache by.
  uint32_t refill = 0;
  for (const RouterOptions& router : possible_routers(scenario.router))
    refill = std::max(refill, sizing.run.results.front().router ? router.rx_refill : 0);
  size_t chosen = 0;
  while (chosen + 1 < kSizes.size() &&
         (kSizes[chosen] < 2 * refill ||
          trips[chosen] > std::max(1.1 * trips.back(), trips.back() + 1))) {
    ++chosen;
  }
  sizing.cache_reason = fmt::format(
      "Caches of {}, {} and {} make {:.1f}, {:.1f} and {:.1f} trips to the pool per 1000 objects. "
      "{} is the smallest that holds two refills and comes within one trip, or a tenth, of the "
      "last.",
      kSizes[0], kSizes[1], kSizes[2], trips[0], trips[1], trips[2], kSizes[chosen]);
  return kSizes[chosen];
}

}  // namespace

std::string joint_name(std::span<const std::string> platforms) {
  if (platforms.size() == 1) return platforms[0];
  const auto has = [&](std::string_view policy) {
    const std::string_view name = std::ranges::find(kDpdkReleases, policy, &Release::policy)->name;
    return std::ranges::find(platforms, name) != platforms.end();
  };
  if (!has("dpdk-22.11")) return list_words(platforms, "and");
  if (!has("dpdk-21.11")) return "DPDK 22.11 to 26.07";
  return has("dpdk-26.07") ? "DPDK up to 26.07" : "DPDK before 26.07";
}

void choose_targets(Sizing& sizing, const ZoneTapes& calls) {
  const CountedRun& run = sizing.run;
  const auto fits = [&](const Platform* platform) {
    const auto is_pool = [](const ZoneResult& zone) { return zone.socket.has_value(); };
    if (std::ranges::any_of(run.results.front().zones, is_pool)) return platform->has_pools();
    return !run.results.front().router || platform == run.scenario.router.platform;
  };
  // Only DPDK's cache size is taken from the user's policy. With any other key changed, it would no
  // longer be that platform's policy.
  const auto add = [&](const Platform* platform, const Release& release, size_t result,
                       uint32_t cache_size) {
    const PolicySpec policy = platform->has_pools() ? with_size(release.policy, cache_size)
                                                    : parse_policy(release.policy, 0);
    sizing.targets.push_back({std::string(release.name), platform, policy, result});
  };

  for (const auto& [platform, release] : all_releases()) {
    const auto asked = std::ranges::find_if(run.results, [&](const PolicyResult& result) {
      const std::string_view rule = leading_policy(result).info->rule;
      return rule == release.policy || rule == release.near_policy;
    });
    if (!fits(platform) || asked == run.results.end()) continue;
    add(platform, release, asked - run.results.begin(), leading_policy(*asked).size);
    if (platform->has_pools())
      sizing.cache_reason = "The cache has the size that --policy gives it.";
  }
  std::ranges::stable_sort(sizing.targets, {}, &Target::result);
  if (!sizing.targets.empty()) return;

  std::optional<uint32_t> cache_size;
  for (const auto& [platform, release] : all_releases()) {
    if (!fits(platform) || !release.is_current) continue;
    if (platform->has_pools() && !cache_size) cache_size = choose_cache_size(sizing, calls);
    add(platform, release, 0, cache_size.value_or(0));
  }
}

}  // namespace zonesim

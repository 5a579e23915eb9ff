// Which releases get lines to paste, at what cache size, and for which limits.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/commands/size/sizing.h"
#include "sim/engine/limits/probe.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

PolicySpec with_size(std::string_view policy, uint32_t size) {
  return parse_policy(fmt::format("{}:size={}", policy, size), 0);
}

// That of the router's mbufs, or of a trace's only zone.
const PolicySpec& leading_policy(const PolicyResult& result) {
  return result.router || result.zones.size() == 1 ? result.zones.front().policy : result.policy;
}

// The smallest usual size that is not clearly worse than the largest, in any current release.
uint32_t choose_cache_size(Sizing& sizing, const Platform& platform, const ZoneTapes& calls) {
  constexpr std::array<uint32_t, 3> kSizes = {128, 256, 512};
  const Scenario& scenario = sizing.run.scenario;
  std::vector<std::string_view> policies;
  for (const Release& release : platform.releases) {
    if (release.is_current) policies.push_back(release.policy);
  }
  if (scenario.capacity != Scenario().capacity) {
    sizing.cache_reason = "The cache is the largest that keeps to --capacity in every release.";
    uint32_t size = UINT32_MAX;
    for (const std::string_view policy : policies)
      size = std::min(size, parse_policy(policy, scenario.capacity).size);
    return size;
  }
  const auto busiest = std::ranges::max_element(calls.tapes, {}, &Tape::objects);
  if (!sizing.has_input() || busiest == calls.tapes.end() || busiest->objects() == 0) {
    sizing.cache_reason = fmt::format(
        "With no traffic to go by, the cache has the size of {}'s examples.", platform.title);
    return kSizes[1];
  }

  const auto trips_at = [&](uint32_t size) {
    uint64_t trips = 0;
    for (const std::string_view policy : policies)
      trips = std::max(trips,
                       probe(*busiest, with_size(policy, size), 0).value_or(ProbeResult{}).trips);
    return 1000.0 * static_cast<double>(trips) / static_cast<double>(busiest->objects());
  };
  std::array<double, kSizes.size()> trips{};
  std::ranges::transform(kSizes, trips.begin(), trips_at);
  // A refill of over half the size passes the cache by.
  uint32_t refill = 0;
  for (const RouterOptions& router : possible_routers(scenario.router))
    refill = std::max(refill, sizing.has_router() ? router.rx_refill : 0);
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

// A trace may be from any platform, unless its zones are pools on sockets.
bool fits(const Sizing& sizing, const Platform& platform) {
  const auto is_pool = [](const ZoneResult& zone) { return zone.socket.has_value(); };
  if (sizing.has_router()) return &platform == sizing.run.scenario.router.platform;
  return platform.has_pools() || std::ranges::none_of(sizing.run.results.front().zones, is_pool);
}

// Only a pool's cache size is taken from the user's policy. With any other key changed, it would no
// longer be that release's policy.
Target target_of(const Platform& platform, const Release& release, size_t result,
                 uint32_t cache_size) {
  return {&platform, &release,
          platform.has_pools() ? with_size(release.policy, cache_size)
                               : parse_policy(release.policy, 0),
          result};
}

NewLimit limit_of(const Sizing& sizing, const Target& target, size_t index) {
  const CountedRun& run = sizing.run;
  const PolicyResult& result = run.results[target.result];
  const ZoneResult& zone = result.zones[index];
  // A pool that --policy gives a size of its own keeps it.
  const bool has_own_cache =
      !result.policy.exceptions.empty() && zone.policy.info->rule == target.policy.info->rule;
  NewLimit limit{.zone = zone.name,
                 .items = sizing.sizes[target.result][index].recommended.limit(),
                 .item_size = zone.item_size,
                 .cache_size = (has_own_cache ? zone.policy : target.policy).size};
  if (sizing.has_router()) {
    const RouterOptions& router = run.scenario.router;
    const ZoneSpec spec = zones_of(router)[index];
    if (!target.platform->has_pools()) limit.zone = spec.platform_name;
    limit.socket = spec.socket;
    limit.holds_packets = true;
    limit.is_shared = pool_count(router) == 1 || has_socket_pools(router);
  } else {
    // A socket that was only guessed from the pool's first CPU is not for pasting.
    const TraceZone& traced = run.input.trace.zones[index];
    limit.socket = facts_of(run.scenario, traced, run.input.trace.cpus).placement.socket;
    limit.holds_packets = traced.origin == ZoneOrigin::dpdk;
  }
  return limit;
}

}  // namespace

const Target* Sizing::target_with_pools() const {
  const auto found = std::ranges::find_if(targets, &Platform::has_pools, &Target::platform);
  return found != targets.end() ? &*found : nullptr;
}

void choose_targets(Sizing& sizing, const ZoneTapes& calls) {
  const std::vector<PolicyResult>& results = sizing.run.results;
  for (const Platform* platform : kPlatforms) {
    for (const Release& release : platform->releases) {
      const auto asked = std::ranges::find_if(results, [&](const PolicyResult& result) {
        const std::string_view rule = leading_policy(result).info->rule;
        return rule == release.policy || rule == release.near_policy;
      });
      if (!fits(sizing, *platform) || asked == results.end()) continue;
      sizing.targets.push_back(
          target_of(*platform, release, asked - results.begin(), leading_policy(*asked).size));
      if (platform->has_pools())
        sizing.cache_reason = "The cache has the size that --policy gives it.";
    }
  }
  std::ranges::stable_sort(sizing.targets, {}, &Target::result);
  if (!sizing.targets.empty()) return;

  for (const Platform* platform : kPlatforms) {
    if (!fits(sizing, *platform)) continue;
    const uint32_t size = platform->has_pools() ? choose_cache_size(sizing, *platform, calls) : 0;
    for (const Release& release : platform->releases) {
      if (release.is_current) sizing.targets.push_back(target_of(*platform, release, 0, size));
    }
  }
}

std::vector<Setting> settings_for(const Sizing& sizing, const Target& target) {
  std::vector<NewLimit> limits;
  for (size_t zone = 0; zone < sizing.sizes[target.result].size(); ++zone) {
    if (NewLimit limit = limit_of(sizing, target, zone); limit.items)
      limits.push_back(std::move(limit));
  }
  if (limits.empty()) return {};
  return settings_of(target.platform->settings)
      .lines(limits, sizing.has_router() ? Basis::router : Basis::trace);
}

}  // namespace zonesim

// Each platform's policy, option names and lower bounds.
#include "sim/commands/size/platforms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "sim/base/error.h"
#include "sim/router/zones.h"

namespace zonesim {
namespace {

struct Platform {
  const char* name;
  std::string_view policy;
  Stack stack;
};

constexpr std::array kPlatforms = {
    Platform{"FreeBSD", "uma", Stack::netgraph},
    Platform{"DPDK from 22.11, before 26.07", "dpdk-22.11", Stack::dpdk},
    Platform{"DPDK 26.07", "dpdk-26.07", Stack::dpdk}};

const PolicySpec* asked_for(const CountedRun& run, const Platform& platform) {
  for (const PolicyResult& result : run.results) {
    if (result.policy.info->traits.name == platform.policy) return &result.policy;
  }
  return nullptr;
}

// The user may choose its size; any other key would make it another platform's.
std::optional<PolicySpec> own_policy(const CountedRun& run, const Platform& platform) {
  try {
    const PolicySpec* const given = asked_for(run, platform);
    const uint32_t size =
        given != nullptr ? given->size : parse_policy(platform.policy, run.scenario.capacity).size;
    return parse_policy(fmt::format("{}:size={}", platform.policy, size), run.scenario.capacity);
  } catch (const UsageError&) {
    return std::nullopt;  // it cannot be as small as --capacity
  }
}

// A zone's name is the user's text, and the line is pasted into C.
std::string identifier(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.empty() || std::isdigit(name.front()) != 0 ? "_" + name : name;
}

void write_freebsd(PlatformSetting& setting, const RouterOptions& router,
                   const PolicyResult& result, size_t zone, uint64_t limit) {
  setting.note = "Add what the rest of the system uses, and allow for buckets that grow.";
  if (!result.router) {
    setting.where = "the code that creates the zones";
    setting.lines.push_back(
        fmt::format("uma_zone_set_max({}_zone, {});", identifier(result.zones[zone].name), limit));
    return;
  }
  setting.where = "/boot/loader.conf";
  setting.lines.push_back(fmt::format("{}=\"{}\"", zones_of(router).at(zone).tunable, limit));
  setting.note +=
      " The kernel replaces an nmbufs that is below the sum of nmbclusters and the jumbo limits "
      "with a larger one.";
}

void write_dpdk(PlatformSetting& setting, const RouterOptions& router, const PolicyResult& result,
                size_t zone, uint64_t limit, const PolicySpec& policy) {
  // DPDK refuses a pool that is smaller than one full cache.
  const uint64_t items = std::max<uint64_t>(limit, policy.capacity);
  setting.where = "the code that creates the pools";
  if (!result.router) {
    constexpr size_t kLongestName = 25;  // RTE_MEMPOOL_NAMESIZE, less its terminator
    setting.lines.push_back(fmt::format(
        "rte_mempool_create(\"{}\", {}, {}, {}, 0, NULL, NULL, NULL, NULL, rte_socket_id(), 0);",
        identifier(result.zones[zone].name).substr(0, kLongestName), items,
        result.zones[zone].item_size, policy.size));
    return;
  }
  constexpr uint64_t kFewestInTestpmd = 1025;
  const std::string room = buffer_bytes(router) == kBufferBytes
                               ? "RTE_MBUF_DEFAULT_BUF_SIZE"
                               : fmt::format("RTE_PKTMBUF_HEADROOM + {}", buffer_bytes(router));
  setting.lines.push_back(
      fmt::format("rte_pktmbuf_pool_create(\"{}\", {}, {}, 0, {}, rte_socket_id());",
                  result.zones[zone].name, items, policy.size, room));
  if (router.pools != Pools::shared) return;  // testpmd has one pool a socket
  setting.note = fmt::format("For testpmd: --total-num-mbufs={} --mbcache={}",
                             std::max(items, kFewestInTestpmd), policy.size);
}

}  // namespace

std::vector<PlatformSetting> platform_settings(const CountedRun& run,
                                               const LimitFinder& find_limit) {
  const PolicyResult& result = run.results.front();
  const auto is_asked_for = [&](const Platform& one) { return asked_for(run, one) != nullptr; };
  const auto fits = [&](const Platform& one) {
    return !result.router || one.stack == run.scenario.router.stack;
  };
  const bool any_asked_for =
      std::any_of(kPlatforms.begin(), kPlatforms.end(),
                  [&](const auto& one) { return fits(one) && is_asked_for(one); });

  std::vector<PlatformSetting> settings;
  for (const Platform& platform : kPlatforms) {
    if (!fits(platform) || (any_asked_for && !is_asked_for(platform))) continue;
    const std::optional<PolicySpec> policy = own_policy(run, platform);
    if (!policy) continue;
    PlatformSetting setting{platform.name, policy->text, "", {}, ""};
    for (size_t zone = 0; zone < result.zones.size(); ++zone) {
      const std::optional<uint64_t> limit = find_limit(*policy, zone);
      if (!limit) continue;
      platform.stack == Stack::dpdk
          ? write_dpdk(setting, run.scenario.router, result, zone, *limit, *policy)
          : write_freebsd(setting, run.scenario.router, result, zone, *limit);
    }
    if (!setting.lines.empty()) settings.push_back(setting);
  }
  return settings;
}

}  // namespace zonesim

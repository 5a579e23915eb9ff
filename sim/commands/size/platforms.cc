#include "sim/commands/size/platforms.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "sim/base/units.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

using Settings = std::vector<PlatformSetting>;

// Turns zone names into distinct C identifiers. The names are untrusted, and the user will paste
// the lines into a program.
class Identifiers {
 public:
  explicit Identifiers(size_t longest) : longest_(longest) {}

  std::string of(std::string name) {
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    if (name.empty() || std::isdigit(name.front()) != 0) name.insert(name.begin(), '_');
    std::string distinct = name.substr(0, longest_);
    for (size_t& number = repeats_[distinct]; !taken_.insert(distinct).second;) {
      const std::string ending = fmt::format("_{}", ++number + 1);
      distinct = name.substr(0, longest_ - ending.size()) + ending;
    }
    return distinct;
  }

 private:
  size_t longest_;
  std::set<std::string> taken_;
  std::map<std::string, size_t> repeats_;
};

template <class Visit>
void for_each_limit(const Sizing& sizing, const Target& target, const Visit& visit) {
  const std::vector<ZoneSize>& sizes = sizing.sizes[target.result];
  for (size_t zone = 0; zone < sizes.size(); ++zone) {
    if (const auto limit = sizes[zone].recommended.limit()) visit(zone, *limit);
  }
}

// A pool that --policy gives a size of its own keeps it.
uint32_t cache_of(const Sizing& sizing, const Target& target, size_t zone) {
  const PolicyResult& result = sizing.run.results[target.result];
  const PolicySpec& own = result.zones[zone].policy;
  const bool has_own =
      !result.policy.exceptions.empty() && own.info->rule == target.policy.info->rule;
  return has_own ? own.size : target.policy.size;
}

std::string socket_argument(std::optional<uint32_t> socket) {
  return socket ? std::to_string(*socket) : "rte_socket_id()";
}

Settings for_traced_zones(const Sizing& sizing, const Target& target) {
  constexpr size_t kLongestPoolName = 25;  // RTE_MEMPOOL_NAMESIZE, less its terminator
  const bool is_dpdk = target.stack == &kDpdk;
  PlatformSetting setting{
      target.platform,
      target.policy.text,
      is_dpdk ? "the code that creates the pools" : "the code that creates the zones",
      {},
      is_dpdk ? "" : "Keep a zone's present limit if that is higher."};
  Identifiers names(is_dpdk ? kLongestPoolName : std::string::npos);
  for_each_limit(sizing, target, [&](size_t index, uint64_t limit) {
    const ZoneResult& zone = sizing.run.results[target.result].zones[index];
    // A socket that was only guessed from the pool's first CPU is not for pasting.
    const CountedRun& run = sizing.run;
    const Placement placement =
        facts_of(run.scenario, run.input.trace.zones[index], run.input.trace.cpus).placement;
    if (is_dpdk && run.input.trace.zones[index].origin == ZoneOrigin::dpdk)
      setting.note =
          "For a pool of mbufs, give the same number and cache size to rte_pktmbuf_pool_create "
          "instead.";
    setting.lines.push_back(
        is_dpdk ? fmt::format("rte_mempool_create(\"{}\", {}, {}, {}, 0, NULL, NULL, NULL, NULL, "
                              "{}, 0);",
                              names.of(zone.name), limit, zone.item_size,
                              cache_of(sizing, target, index), socket_argument(placement.socket))
                : fmt::format("uma_zone_set_max({}_zone, {});", names.of(zone.name), limit));
  });
  return {setting};
}

Settings for_dpdk_router(const Sizing& sizing, const Target& target) {
  constexpr uint64_t kFewestInTestpmd = 1025;
  const RouterOptions& router = sizing.run.scenario.router;
  const std::vector<ZoneSpec> zones = zones_of(router);
  const std::string room = buffer_bytes(router) == kBufferBytes
                               ? "RTE_MBUF_DEFAULT_BUF_SIZE"
                               : fmt::format("{} + RTE_PKTMBUF_HEADROOM", buffer_bytes(router));
  PlatformSetting setting{
      target.platform, target.policy.text, "the code that creates the pools", {}, ""};
  uint64_t for_testpmd = kFewestInTestpmd;
  for_each_limit(sizing, target, [&](size_t zone, uint64_t limit) {
    setting.lines.push_back(fmt::format("rte_pktmbuf_pool_create(\"{}\", {}, {}, 0, {}, {});",
                                        zones[zone].name, limit, cache_of(sizing, target, zone),
                                        room, socket_argument(zones[zone].socket)));
    if (zones.size() > 1 && !has_socket_pools(router)) return;
    for_testpmd = std::max(for_testpmd, limit);
    setting.note = fmt::format(
        "For testpmd{}: --total-num-mbufs={} --mbcache={}",
        has_socket_pools(router) ? ", which gives every socket's pool the same size" : "",
        for_testpmd, target.policy.size);
  });
  return {setting};
}

// FreeBSD's default limits on buffers follow from the machine's memory, and are usually far above
// our figure. A line in loader.conf would lower them, so these shell lines only ever raise a limit.
Settings for_freebsd_router(const Sizing& sizing, const Target& target) {
  const std::vector<ZoneSpec> zones = zones_of(sizing.run.scenario.router);
  PlatformSetting buffers{
      target.platform,
      target.policy.text,
      "a root shell, and in /etc/rc.local to keep it",
      {},
      "Each line leaves a higher limit as it is. The limits are the whole system's, so add what "
      "the rest of it uses."};
  PlatformSetting items{
      target.platform,
      target.policy.text,
      "/boot/loader.conf",
      {},
      "Keep your present value if that is higher. The model has no queues at netgraph's nodes, "
      "which need items too."};
  for_each_limit(sizing, target, [&](size_t zone, uint64_t limit) {
    const std::string_view tunable = zones[zone].tunable;
    if (zones[zone].role != ZoneRole::item) {
      buffers.lines.push_back(
          fmt::format("[ $(sysctl -n {0}) -ge {1} ] || sysctl {0}={1}", tunable, limit));
    } else if (limit > kStockNetgraphItems) {
      items.lines.push_back(fmt::format("{}=\"{}\"", tunable, limit));
    } else {
      buffers.note += fmt::format(" Leave {} alone: its default of {} is enough.", tunable,
                                  with_commas(kStockNetgraphItems));
    }
  });
  return {buffers, items};
}

}  // namespace

Settings platform_settings(const Sizing& sizing) {
  Settings settings;
  for (const Target& target : sizing.targets) {
    const auto write = !sizing.run.results.front().router ? for_traced_zones
                       : target.stack == &kDpdk           ? for_dpdk_router
                                                          : for_freebsd_router;
    for (PlatformSetting& setting : write(sizing, target)) {
      if (!setting.lines.empty()) settings.push_back(std::move(setting));
    }
  }
  return settings;
}

}  // namespace zonesim

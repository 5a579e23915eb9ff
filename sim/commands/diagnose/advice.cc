// What to change. A full zone hides how much more was wanted, so a limit is at least doubled, and
// no line lowers a present value or a default.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <span>

#include "sim/base/units.h"
#include "sim/commands/diagnose/diagnosis.h"

namespace zonesim::counters {
namespace {

enum class Via : uint8_t { sysctl_and_loader, sysctl, loader, pf };

struct Tunable {
  std::string_view zone;
  std::string_view name;
  Via via;
  uint64_t preset = 0;  // its default, unless that depends on the machine
};

constexpr Tunable kTunables[] = {
    {kMbufs, "kern.ipc.nmbufs", Via::sysctl_and_loader},
    {kClusters, "kern.ipc.nmbclusters", Via::sysctl_and_loader},
    {kPackets, "kern.ipc.nmbclusters", Via::sysctl_and_loader},
    {"mbuf_jumbo_page", "kern.ipc.nmbjumbop", Via::sysctl_and_loader},
    {"mbuf_jumbo_9k", "kern.ipc.nmbjumbo9", Via::sysctl_and_loader},
    {"mbuf_jumbo_16k", "kern.ipc.nmbjumbo16", Via::sysctl_and_loader},
    {"NetGraph items", "net.graph.maxalloc", Via::loader, 4096},
    {"NetGraph data items", "net.graph.maxdata", Via::loader, 4096},
    {"socket", "kern.ipc.maxsockets", Via::loader},
    {"tcpcb", "kern.ipc.maxsockets", Via::loader},
    {"tcp_inpcb", "kern.ipc.maxsockets", Via::loader},
    {"udp_inpcb", "kern.ipc.maxsockets", Via::loader},
    {"unpcb", "kern.ipc.maxsockets", Via::loader},
    {"tcptw", "net.inet.tcp.maxtcptw", Via::sysctl},
    {"tcpreass", "net.inet.tcp.reass.maxsegments", Via::loader},
    {"syncache", "net.inet.tcp.syncache.cachelimit", Via::loader, 15'360},
    {"ipq", "net.inet.ip.maxfragpackets", Via::sysctl},
    {"IPFW dynamic rule", "net.inet.ip.fw.dyn_max", Via::sysctl, 16'384},
    {"IPFW dynamic states", "net.inet.ip.fw.dyn_max", Via::sysctl, 16'384},
    {"pf states", "states", Via::pf, 100'000},
    {"pf source nodes", "src-nodes", Via::pf, 10'000},
    {"pf frag entries", "frags", Via::pf, 5000},
    {"pf table entries", "table-entries", Via::pf, 200'000}};

// FreeBSD derives these zones' default limits from one amount of memory. Each limit is that amount
// divided by the bytes given here.
constexpr std::pair<std::string_view, uint64_t> kBytesPerDefaultItem[] = {
    {kMbufs, 256 * 5},
    {kClusters, 2048 * 4},
    {"mbuf_jumbo_page", 4096 * 4},
    {"mbuf_jumbo_9k", 9216 * 6},
    {"mbuf_jumbo_16k", 16384 * 6}};

uint64_t round_up(uint64_t items) { return (items + 1023) / 1024 * 1024; }

uint64_t present_limit(const Finding& zone) {
  return std::ranges::max(zone.series, {}, &Counters::limit).limit.value_or(0);
}

// What the configuration needs: full rings, full caches and whatever else is live, plus a quarter.
uint64_t configured_need(const Finding& zone) {
  if (!zone.rings)
    return (zone.now.live + zone.now.caches_in_use * zone.now.cache_size.value_or(0) * 3 / 2) * 5 /
           4;
  const Rings& rings = *zone.rings;
  return (rings.rx + rings.tx_full + rings.caches + rings.unexplained) * 5 / 4;
}

uint64_t wanted_limit(const Finding& zone) {
  return std::max(2 * present_limit(zone), configured_need(zone));
}

uint64_t freebsd_limit(const Diagnosis& diagnosis, std::string_view name) {
  for (const Finding& zone : diagnosis.zones) {
    if (is_freebsd(zone.now.source) && zone.now.name == name) return present_limit(zone);
  }
  return 0;
}

// Infers a zone's default limit from the limits of the other mbuf zones, since its own may have
// been set below the default.
uint64_t implied_default(const Diagnosis& diagnosis, std::string_view name) {
  std::vector<uint64_t> memories;
  uint64_t own_bytes = 0;
  for (const auto& [other, bytes] : kBytesPerDefaultItem) {
    const uint64_t limit = std::min<uint64_t>(freebsd_limit(diagnosis, other), INT32_MAX);
    if (other == name) own_bytes = bytes;
    if (other != name && limit != 0) memories.push_back(limit * bytes);
  }
  if (own_bytes == 0 || memories.empty()) return 0;
  std::ranges::sort(memories);  // any of the others may have been tuned too
  return memories[memories.size() / 2] / own_bytes;
}

void add_line(Advice& advice, const std::string& where, const std::string& line) {
  auto setting = std::ranges::find(advice.settings, where, &Advice::Setting::where);
  if (setting == advice.settings.end()) setting = advice.settings.insert(setting, {where, {}});
  setting->lines.push_back(line);
}

void add_tunable(Advice& advice, const Tunable& tunable, uint64_t value) {
  if (tunable.via == Via::pf) {
    return add_line(advice, "In /etc/pf.conf", fmt::format("set limit {} {}", tunable.name, value));
  }
  if (tunable.via != Via::loader) {
    add_line(advice, "Now, as root", fmt::format("sysctl {}={}", tunable.name, value));
  }
  if (tunable.via == Via::sysctl) {
    return add_line(advice, "In /etc/sysctl.conf", fmt::format("{}={}", tunable.name, value));
  }
  add_line(advice, "In /boot/loader.conf, for the next boot",
           fmt::format("{}=\"{}\"", tunable.name, value));
}

class Adviser {
 public:
  explicit Adviser(const Diagnosis& diagnosis) : diagnosis_(diagnosis) {
    for (const Finding* zone : diagnosis.troubled()) {
      if (zone->state >= State::near_limit && zone->state != State::no_memory)
        raised_.push_back(zone);
    }
  }

  Advice advise(const Finding& zone) const {
    Advice advice{zone.now.name, ""};
    if (zone.trend == Trend::leak) {
      advice.text = "Find what holds the items: if they leak, a higher limit only buys time. ";
    }
    if (zone.state == State::no_memory) {
      advice.text +=
          zone.now.limit == 0
              ? "It has no limit to raise: the system had no memory for it. Add memory, or find "
                "what took it."
              : "It fails far below its limit, so raising that will not help: these clusters need "
                "contiguous memory. Lower the MTU, or have the driver use page-size clusters.";
    } else if (zone.state < State::near_limit) {
      advice.text =
          "Take another snapshot at the same load. If it has grown again, find what holds the "
          "items.";
    } else {
      raise(zone, advice);
    }
    return advice;
  }

 private:
  void raise(const Finding& zone, Advice& advice) const {
    if (is_freebsd(zone.now.source)) raise_freebsd(zone, advice);
    if (zone.now.source == Source::mempool) raise_mempool(zone, advice);
    if (zone.now.source == Source::vpp) raise_vpp(advice);
    if (zone.now.source == Source::uzone) {
      advice.limit = wanted_limit(zone);
      add_line(advice, "In the zone's options", fmt::format(".limit = {},", wanted_limit(zone)));
    }
    if (!advice.limit) return;
    const uint64_t present = present_limit(zone);
    advice.text += fmt::format("Raise the limit from {} to {}", with_commas(present),
                               with_commas(*advice.limit));
    if (zone.now.item_size) {
      const double bytes =
          static_cast<double>(*advice.limit) * static_cast<double>(*zone.now.item_size);
      advice.text += fmt::format(" (about {} when full)", rounded(bytes, "B"));
    }
    advice.text +=
        configured_need(zone) > 2 * present
            ? ": that covers full rings, full caches and the other live items, and a quarter more."
            : ": at least double, since counters do not show how much more was wanted.";
    advice.text += remark(zone, *advice.limit);
  }

  std::string remark(const Finding& zone, uint64_t limit) const {
    const Counters& now = zone.now;
    if (now.source == Source::vpp) return " Check that the huge pages have room, and restart VPP.";
    if (now.source == Source::mempool) {
      return std::string(" Check that the huge pages have room.") +
             (now.stranded > now.limit.value_or(0) / 4 ? " The caches hold over a quarter of the "
                                                         "pool, so a smaller cache would help too."
                                                       : "");
    }
    if (now.source == Source::uzone) return "";
    std::string text;
    if (limit > round_up(wanted_limit(zone)))
      text = " It is also no less than the default seems to be.";
    if (zone.state == State::was_short && (now.live + now.idle) * 2 < now.limit) {
      text += " The zone is far below its limit now, so a lack of memory may have been the cause.";
    }
    return text;
  }

  uint64_t new_freebsd_limit(std::string_view name) const {
    for (const Finding* zone : raised_) {
      if (!is_freebsd(zone->now.source) || zone->now.name != name) continue;
      return round_up(std::max(wanted_limit(*zone), implied_default(diagnosis_, name)));
    }
    return freebsd_limit(diagnosis_, name);
  }

  // Each cluster needs an mbuf, and the kernel refuses to raise a cluster's limit otherwise.
  uint64_t mbufs_for_clusters() const {
    uint64_t sum = 0;
    for (const auto& kind : std::span(kBytesPerDefaultItem).subspan(1))
      sum += new_freebsd_limit(kind.first);
    return sum;
  }

  void raise_freebsd(const Finding& zone, Advice& advice) const {
    const std::string& name = zone.now.name;
    const Tunable* const tunable = std::ranges::find(kTunables, name, &Tunable::zone);
    if (tunable == std::end(kTunables)) {
      advice.limit = round_up(wanted_limit(zone));
      advice.text += "No tunable is known for this zone: look for its limit in 'sysctl -a'. ";
      return;
    }
    if (!zone.now.limit || name == kPackets) {
      advice.text +=
          "The snapshot does not show the limit that applies, so double whatever it is, and "
          "put the new value in /boot/loader.conf.";
      return add_line(advice, "Now, as root in sh",
                      fmt::format("sysctl {0}=$(($(sysctl -n {0}) * 2))", tunable->name));
    }
    uint64_t limit = std::max(new_freebsd_limit(name), tunable->preset);
    const uint64_t mbufs = std::max(new_freebsd_limit(kMbufs), round_up(mbufs_for_clusters()));
    if (name == kMbufs) limit = mbufs;
    if (limit > INT32_MAX) {
      advice.text += "Its limit is about as high as the kernel allows.";
      return;
    }
    const uint64_t present_mbufs = freebsd_limit(diagnosis_, kMbufs);
    if (name.starts_with("mbuf_") && present_mbufs != 0 && present_mbufs < mbufs_for_clusters() &&
        mbufs <= INT32_MAX) {
      add_tunable(advice, kTunables[0], mbufs);
    }
    advice.limit = limit;
    add_tunable(advice, *tunable, limit);
  }

  // Quotes a pool's name as a C string literal. The name is untrusted, and the user will paste the
  // line into a program.
  static std::string c_string(std::string_view text) {
    std::string quoted = "\"";
    for (const unsigned char c : text) {
      const bool is_plain =
          std::isalnum(c) != 0 ||
          std::string_view(" _-.:/").find(static_cast<char>(c)) != std::string_view::npos;
      quoted += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
    }
    return quoted + '"';
  }

  static void raise_mempool(const Finding& zone, Advice& advice) {
    constexpr uint64_t kMbufHeader = 128;
    constexpr uint64_t kDefaultElement = kMbufHeader + 128 + 2048;
    constexpr uint64_t kFewestInTestpmd = 2047;
    const Counters& pool = zone.now;
    // A ring of 2^n slots holds one object fewer.
    uint64_t items = std::bit_ceil(wanted_limit(zone)) - 1;
    const bool is_testpmd =
        pool.name.starts_with("mb_pool_") || pool.name.starts_with("mbuf_pool_socket_");
    if (is_testpmd) items = std::max(items, kFewestInTestpmd);
    advice.limit = items;
    const std::string cache = pool.cache_size ? std::to_string(*pool.cache_size) : "cache_size";
    const uint64_t element = pool.item_size.value_or(0);
    const char* const where = "Where the pool is created, keeping your other arguments";
    if (pool.has_private_data && element >= kMbufHeader) {
      // The dump does not say how an element divides between private area and data.
      const std::string sizes =
          element == kDefaultElement
              ? "0, RTE_MBUF_DEFAULT_BUF_SIZE"
              : fmt::format("priv_size, {} - priv_size", element - kMbufHeader);
      add_line(advice, where,
               fmt::format("rte_pktmbuf_pool_create({}, {}, {}, {}, socket_id);",
                           c_string(pool.name), items, cache, sizes));
    } else {
      add_line(advice, where,
               fmt::format("rte_mempool_create({}, {}, {}, {}, private_data_size, mp_init, "
                           "mp_init_arg, obj_init, obj_init_arg, socket_id, flags);",
                           c_string(pool.name), items,
                           element != 0 ? std::to_string(element) : "elt_size", cache));
    }
    if (is_testpmd && pool.cache_size) {
      add_line(advice, "For testpmd",
               fmt::format("--total-num-mbufs={} --mbcache={}", items, cache));
    }
  }

  // One setting sizes every node's pool.
  void raise_vpp(Advice& advice) const {
    constexpr uint64_t kDefaultBuffers = 16'384;
    uint64_t buffers = kDefaultBuffers;
    for (const Finding& pool : diagnosis_.zones) {
      if (pool.now.source != Source::vpp) continue;
      buffers = std::max(
          buffers, pool.state >= State::near_limit ? wanted_limit(pool) : present_limit(pool));
    }
    advice.limit = round_up(buffers);
    add_line(advice, "In /etc/vpp/startup.conf",
             fmt::format("buffers {{ buffers-per-numa {} }}", round_up(buffers)));
  }

  const Diagnosis& diagnosis_;
  std::vector<const Finding*> raised_;
};

}  // namespace

std::vector<Advice> advise(const Diagnosis& diagnosis) {
  constexpr size_t kMostZones = 50;
  const Adviser adviser(diagnosis);
  std::vector<Advice> all;
  for (const Finding* zone : diagnosis.troubled()) {
    if (all.size() < kMostZones) all.push_back(adviser.advise(*zone));
  }
  return all;
}

}  // namespace zonesim::counters

// Checks the router's options and lists each stack's zones.
#include "sim/router/options.h"

#include <array>
#include <string>

#include "sim/base/error.h"

namespace zonesim {
namespace {

constexpr uint64_t kMaxRing = 65'536;
constexpr uint64_t kMaxRingEntries = uint64_t{1} << 24;  // of all RX rings, or all TX rings
constexpr uint64_t kMinBitRate = 1'000;
constexpr uint64_t kMaxBitRate = 10'000'000'000'000;
constexpr uint64_t kMaxTimeNs = uint64_t{1} << 62;

constexpr std::array kNetgraphZones = {ZoneSpec{"mbuf", 256, 256, false},
                                       ZoneSpec{"cluster", kBufferBytes, kBufferBytes, false},
                                       ZoneSpec{"item", 72, 64, true}};
// A 128-byte header and 128 bytes of headroom come before the data.
constexpr std::array kDpdkZones = {ZoneSpec{"mbuf", 128 + 128 + kBufferBytes, 64, false}};

void check(const char* option, uint64_t value, uint64_t low, uint64_t high, const char* unit) {
  if (value >= low && value <= high) return;
  throw OptionError(option, "expected " + std::to_string(low) + " to " + std::to_string(high) +
                                " " + unit + ", got " + std::to_string(value));
}

void check_shaper(uint64_t rate) {
  if (rate != 0) check("shaper", rate, kMinBitRate, kMaxBitRate, "bit/s, or 0 for no shaper");
}

}  // namespace

void validate(const RouterOptions& options) {
  check("cpus", options.cpus, 1, kMaxCpus, "CPUs");
  check("ports", options.ports, 1, 64, "ports");
  check("rx-ring", options.rx_ring, 1, kMaxRing, "buffers");
  check("tx-ring", options.tx_ring, 1, kMaxRing, "buffers");
  const uint64_t rings = uint64_t{options.cpus} * options.ports;
  check("rx-ring", options.rx_ring, 1, kMaxRingEntries / rings,
        "buffers with this many --cpus and --ports");
  check("tx-ring", options.tx_ring, 1, kMaxRingEntries / rings,
        "buffers with this many --cpus and --ports");
  check("burst", options.burst, 1, 4096, "packets");
  check("rx-refill", options.rx_refill, 1, options.rx_ring, "buffers (at most --rx-ring)");
  check("tx-free", options.tx_free, 1, options.tx_ring, "buffers (at most --tx-ring)");
  check("service-rate", options.service_rate_pps, 1, 10'000'000'000, "packets/s");
  check("port-rate", options.port_rate_bps, kMinBitRate, kMaxBitRate, "bit/s");
  check_shaper(options.shaper_down_bps);
  check_shaper(options.shaper_up_bps);
  check("shaper-burst", options.shaper_burst_bytes, 0, uint64_t{1} << 32, "bytes");
  check("queue", options.queue, 0, uint64_t{1} << 20, "packets");
  check("idle", options.idle_ns, 1, kMaxTimeNs, "ns");
  check("warm-up", options.warm_up_ns, 0, kMaxTimeNs, "ns");
}

std::span<const ZoneSpec> zones_of(Stack stack) {
  if (stack == Stack::dpdk) return kDpdkZones;
  return kNetgraphZones;
}

uint64_t rings_need(const RouterOptions& options, uint32_t zone) {
  if (zone == kItemZone) return 0;
  return uint64_t{receiving_cpus(options)} * options.ports * options.rx_ring;
}

}  // namespace zonesim

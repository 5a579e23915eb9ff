// Buffer sizes, pools, zones' names, and applications that only receive or only send.
#include "sim/router/zones.h"

#include <tuple>
#include <utility>
#include <vector>

#include "tests/sim/router/rig.h"

namespace zonesim::test {
namespace {

using Calls = std::vector<Call>;

Packet upstream(uint64_t time_ns) {
  Packet packet = data(time_ns);
  packet.direction = Direction::up;
  return packet;
}

}  // namespace

Test(buffer_size, picks_freebsds_next_larger_cluster) {
  const std::tuple<uint32_t, uint32_t, const char*, const char*> cases[] = {
      {1500, 2048, "mbuf_cluster", "kern.ipc.nmbclusters"},
      {2049, 4096, "mbuf_jumbo_page", "kern.ipc.nmbjumbop"},
      {9000, 9216, "mbuf_jumbo_9k", "kern.ipc.nmbjumbo9"},
      {16384, 16384, "mbuf_jumbo_16k", "kern.ipc.nmbjumbo16"}};
  for (const auto& [asked, size, name, tunable] : cases) {
    const ZoneSpec zone = zones_of({.buffer_size = asked})[kClusterZone];
    cr_assert(zone.size == size && zone.platform_name == name && zone.tunable == tunable);
  }
  cr_assert_eq(buffer_bytes(with_driver({.buffer_size = 9000}, "iflib")), 4096);
}

Test(buffer_size, sets_the_length_of_a_chain_in_rings_and_queues) {
  for (const auto& [bytes, buffers] : {std::pair(512U, 18U), {4096, 3}, {9216, 1}}) {
    RouterOptions options = plain_options();
    options.buffer_size = bytes;
    options.tx_free = 1;
    options.shaper_down_bps = 1'000'000;
    options.shaper_burst_bytes = 9000;
    Rig rig(options);
    const RouterStats stats = rig.run(train(data(0, 9000), 3, 0));
    cr_assert_eq(rig.frees(kMbufZone).size(), 3 * buffers);
    cr_assert_eq(stats.chained, buffers > 1 ? 3 : 0);
    cr_assert_eq(rig.allocator.zones[0].size, bytes + 256);
  }
}

Test(pools, share_out_the_rings) {
  RouterOptions options{.platform = &kDpdk, .cpus = 4, .ports = 3, .pools = Pools::port};
  cr_assert_eq(zones_of(options).size(), 3);
  cr_assert_eq(rings_need(options, 2), 4096);
  // Two ports face the subscribers and one the network.
  cr_assert(tx_rings_reached(options, 0) == 4 && tx_rings_reached(options, 2) == 8);
  options.pools = Pools::queue;
  cr_assert(zones_of(options).size() == 12 && zones_of(options)[7].name == "mbuf_p1_q2");
  cr_assert(rings_need(options, 2) == 1024 && tx_rings_hold(options, 2) == 62);
  options.topology = Topology::pipeline;
  cr_assert_eq(zones_of(options).size(), 3);
}

Test(pools, one_tx_batch_goes_back_to_each_pool_that_it_came_from) {
  RouterOptions options = plain_options();
  options.ports = 3;  // what comes up from ports 0 and 1 leaves by port 2
  options.pools = Pools::port;
  std::vector<Packet> packets = train(upstream(0), 32, 10 * kMicro);
  for (size_t i = 0; i < packets.size(); ++i) packets[i].subscriber = i;
  Rig rig(options);
  rig.run(packets);
  cr_assert(!rig.frees(0).empty() && !rig.frees(1).empty() && rig.frees(2).empty());
  int64_t freed = 0;
  for (const Call& call : rig.allocator.calls) {
    cr_assert(call.bulk && call.time_ns == rig.allocator.calls[0].time_ns);
    freed -= call.change;
  }
  cr_assert_eq(freed, 32);
}

Test(pools, a_short_one_starves_only_its_own_port) {
  RouterOptions options = with_driver(plain_options(), "ixgbe");
  options.pools = Pools::port;
  Rig rig(options);
  rig.allocator.limit[1] = 0;
  const RouterStats stats = rig.run({upstream(0), data(kMilli), upstream(2 * kMilli)});
  cr_assert(stats.forwarded == 2 && stats.allocation_drops == 1);
  cr_assert_eq(stats.cannot_start_rings_need, 1024);
}

Test(zone_names, each_means_one_of_freebsds_zones) {
  const std::vector<std::vector<const char*>> names = {
      {"mbuf", "nmbufs", "kern.ipc.nmbufs"},
      {"cluster", "mbuf_cluster", "nmbclusters", "kern.ipc.nmbclusters"},
      {"item", "NetGraph data items", "netgraph data items", "maxdata", "net.graph.maxdata"},
      {"", "mbuf_jumbo_page", "mbuf_pool", "NetGraph items"}};
  const std::vector<ZoneSpec> zones = zones_of({});
  for (size_t meant = 0; meant < names.size(); ++meant) {
    for (const char* name : names[meant]) {
      for (size_t zone = 0; zone < zones.size(); ++zone)
        cr_assert_eq(is_called(zones[zone], name), zone == meant, "%s", name);
    }
  }
}

Test(zone_names, dpdks_pool_goes_by_its_examples_names) {
  const ZoneSpec pool = zones_of({.platform = &kDpdk})[0];
  for (const char* name : {"mbuf", "mbuf_pool", "MBUF_POOL", "mb_pool_0", "mbuf_pool_0:1"})
    cr_assert(is_called(pool, name), "%s", name);
  for (const char* name : {"", "mb", "mbuf_cluster", "nmbufs", "mbuf_pools", "mbuf_p0"})
    cr_assert(!is_called(pool, name), "%s", name);
}

Test(application, a_receiver_frees_each_burst_unshaped_and_unsent) {
  RouterOptions options = with_driver(plain_options(), "ixgbe");
  options.application = Application::receive;
  options.shaper_down_bps = 1000;
  options.shaper_burst_bytes = 0;
  Rig rig(options);
  const RouterStats stats = rig.run(train(data(0), 11, 0));
  cr_assert(stats.consumed == 11 && stats.forwarded == 0);
  cr_assert((rig.allocator.calls == Calls{{0, 0, 0, -1, true}, {kMicro, 0, 0, -10, true}}));
  cr_assert_eq(tx_rings_hold(options, kMbufZone), 0);
}

Test(application, a_sender_has_no_rx_buffers_and_allocates_each_burst) {
  RouterOptions options = with_driver(plain_options(), "ixgbe");
  options.application = Application::send;
  Rig rig(options);
  rig.allocator.limit[kMbufZone] = 12;
  std::vector<Packet> packets = train(data(0), 11, 0);
  packets.push_back(data(kMilli, 3000));  // two buffers, and one is left
  const RouterStats stats = rig.run(packets);
  cr_assert(stats.forwarded == 11 && stats.allocation_drops == 1);
  cr_assert(rig.allocator.fill_calls.empty() && rings_need(options, kMbufZone) == 0);
  cr_assert((rig.allocator.calls == Calls{{0, 0, 0, 1, true}, {kMicro, 0, 0, 10, true}}));
}

Test(application, one_way_takes_one_netgraph_item) {
  for (const Application application : {Application::receive, Application::send}) {
    Rig rig(with_driver({.application = application}, "iflib"));
    rig.run(train(data(0), 5, kMilli));
    cr_assert_eq(rig.allocs(kItemZone).size(), 5);
  }
}

}  // namespace zonesim::test

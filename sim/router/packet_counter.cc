// Derives the figures of RouterStats that need no work for each packet.
#include "sim/router/packet_counter.h"

#include <utility>

namespace zonesim::model {

PacketCounter::PacketCounter(const RouterOptions& options)
    : service_(Pace::of_packets(options.service_rate_pps)) {
  stats_.cpus.resize(options.cpus);
}

void PacketCounter::end_warm_up(uint64_t now_ns, const Sessions& sessions) {
  const RouterStats old = std::exchange(stats_, {});
  stats_.cpus.resize(old.cpus.size());
  stats_.carried_in = stats_.in_flight = old.in_flight;
  stats_.cannot_start_rings_need = old.cannot_start_rings_need;
  warmed_up_ = true;
  warmed_up_ns_ = now_ns;
  warm_up_sessions_created_ = sessions.created();
  warm_up_sessions_ended_ = sessions.ended(now_ns);
}

RouterStats PacketCounter::report(uint64_t now_ns, uint64_t end_ns,
                                  const Sessions& sessions) const {
  RouterStats stats = stats_;
  stats.ring_drops = stats.rx_ring_drops + stats.tx_ring_drops + stats.pipeline_ring_drops;
  stats.sessions_created = sessions.created() - warm_up_sessions_created_;
  stats.sessions_ended = sessions.ended(now_ns) - warm_up_sessions_ended_;
  for (CpuStats& cpu : stats.cpus) cpu.busy_ns = to_ns(service_.times(cpu.packets));
  if (stats.offered_packets == 0) {
    stats.warm_up_outlasted_input = warmed_up_;
  } else {
    stats.offered_ns = last_arrival_ns_ - first_arrival_ns_;
    stats.elapsed_ns = end_ns - (warmed_up_ ? warmed_up_ns_ : first_arrival_ns_);
  }
  return stats;
}

}  // namespace zonesim::model

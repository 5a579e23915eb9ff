// The router model on counted zones.
#include "sim/engine/counted/players.h"
#include "sim/engine/counted/router_zones.h"
#include "sim/router/router.h"

namespace zonesim {
namespace {

class PacketPlayer final : public Player<Packet> {
 public:
  PacketPlayer(const PolicySpec& policy, const Scenario& scenario)
      : context_{MemoryWatch(scenario.max_memory)},
        zones_(policy, scenario, context_),
        router_(scenario.router, zones_),
        policy_(policy),
        scenario_(scenario) {
    context_.state = &router_.state();
  }

  void play(std::span<const Packet> packets) override {
    const size_t step = scenario_.keeps_timeline ? 1 : packets.size();
    for (size_t i = 0; i < packets.size(); i += step) {
      router_.feed(packets.subspan(i, step));
      if (scenario_.keeps_timeline) zones_.log_occupancy();
    }
    context_.memory.advance(packets.size());
  }

  PolicyResult finish() override {
    router_.finish();
    context_.memory.check();
    if (scenario_.keeps_timeline) zones_.log_occupancy();
    PolicyResult result{policy_, {}, router_.stats()};
    for (const ZoneSpec& spec : zones_of(scenario_.router)) {
      result.zones.push_back(zones_[result.zones.size()].result(spec.name, spec.size));
    }
    return result;
  }

 private:
  PlayerContext context_;
  RouterZones zones_;
  Router<RouterZones> router_;
  PolicySpec policy_;
  const Scenario& scenario_;
};

}  // namespace

std::unique_ptr<Player<Packet>> make_packet_player(const PolicySpec& policy,
                                                   const Scenario& scenario) {
  return std::make_unique<PacketPlayer>(policy, scenario);
}

}  // namespace zonesim

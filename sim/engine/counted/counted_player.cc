// A stream's calls on counted zones.
#include <utility>

#include "sim/engine/counted/counted_zone.h"
#include "sim/engine/counted/played_zones.h"
#include "sim/engine/counted/players.h"

namespace zonesim {
namespace {

class CountedPlayer final : public Player {
 public:
  CountedPlayer(PolicySpec policy, const Scenario& scenario)
      : policy_(std::move(policy)), context_{MemoryWatch(scenario.max_memory)} {}

  Receipt play(const CallBatch& batch) override {
    zones_.make_room_for(batch);
    bool served = true;
    const Moment* moment = batch.moments.data();
    for (const Call& call : batch.calls) {
      context_.moment = moment++;
      served = is_mark(call.op) || zones_.play(call, batch);
      if (is_mark(call.op)) [[unlikely]]
        note(call, batch);
    }
    return served ? Receipt::served : Receipt::refused;
  }

  void finish(const StreamEnd& end, PolicyResult& result) override {
    context_.memory.check();
    result = {policy_, {}, end.router};
    for (const StreamZone& zone : end.zones)
      result.zones.push_back(zones_[result.zones.size()].result(zone));
  }

 private:
  [[gnu::noinline]] void note(const Call& mark, const CallBatch& batch) {
    if (mark.op == CallOp::zone_opens) {
      const StreamZone& zone = batch.new_zones[mark.first];
      zones_.add(std::make_unique<CountedZone>(policy_, zone, context_), zone.standing_cpus);
    } else if (mark.op == CallOp::rings_filled) {
      for (size_t zone = 0; zone < zones_.size(); ++zone) zones_[zone].rings_filled();
    } else if (mark.op == CallOp::warmed_up) {
      zones_[mark.zone].warmed_up();
    } else if (mark.op == CallOp::sample) {
      zones_[mark.zone].log_occupancy();
    }
  }

  PolicySpec policy_;
  PlayerContext context_;
  PlayedZones<CountedZone> zones_;
};

}  // namespace

std::unique_ptr<Player> make_counted_player(const PolicySpec& policy, const Scenario& scenario) {
  return std::make_unique<CountedPlayer>(policy, scenario);
}

}  // namespace zonesim

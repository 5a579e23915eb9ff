// A stream's calls on the cache model.
#include <numeric>
#include <optional>
#include <utility>

#include "sim/engine/counted/played_zones.h"
#include "sim/engine/counted/players.h"
#include "sim/engine/lines/line_zone.h"

namespace zonesim {
namespace {

class LinePlayer final : public Player {
 public:
  LinePlayer(PolicySpec policy, const Scenario& scenario)
      : policy_(std::move(policy)),
        machine_{{scenario.l2_bytes() / kCacheLineBytes, scenario.llc_bytes() / kCacheLineBytes},
                 MemoryWatch(scenario.max_memory)},
        is_warm_(scenario.router.warm_up_ns == 0) {}

  Receipt play(const CallBatch& batch) override {
    if (stopped_after_) return Receipt::enough;
    return zones_.play(batch, policy_, machine_, [&](const Call& mark) {
      note(mark, batch);
      return !stopped_after_;
    });
  }

  // More zones may have opened since the model stopped.
  void finish(const StreamEnd& end, PolicyResult& result) override {
    result.cache_model_stopped = stopped_after_.has_value();
    for (size_t i = 0; i < result.zones.size(); ++i) {
      const LineCounts lines = i < zones_.size() ? zones_[i].counts() : LineCounts();
      Counts& counts = result.zones[i].counts;
      counts.touched_lines = std::reduce(lines.found.begin(), lines.found.end());
      counts.cold_lines = lines[LineFound::cold];
      counts.llc_lines = lines[LineFound::llc];
      counts.remote_lines = lines[LineFound::remote];
      counts.first_use_lines = lines[LineFound::first_use];
      counts.modelled_events = stopped_after_.value_or(end.counted_events);
    }
  }

 private:
  void note(const Call& mark, const CallBatch& batch) {
    if (mark.op == CallOp::rings_filled) {
      machine_.work = 0;
      for (size_t zone = 0; zone < zones_.size(); ++zone) zones_[zone].forget_counts();
    } else if (mark.op == CallOp::warmed_up) {
      if (!std::exchange(is_warm_, true)) machine_.work = 0;
      zones_[mark.zone].forget_counts();
    } else if (mark.op == CallOp::pause && is_warm_ && machine_.work >= kMostModelledTouches) {
      stopped_after_ = batch.moment_of(mark).event;
    }
  }

  PolicySpec policy_;
  LineMachine machine_;
  PlayedZones<LineZone> zones_;
  bool is_warm_;
  std::optional<uint64_t> stopped_after_;  // so many counted events
};

}  // namespace

std::unique_ptr<Player> make_line_player(const PolicySpec& policy, const Scenario& scenario) {
  return std::make_unique<LinePlayer>(policy, scenario);
}

}  // namespace zonesim

// The router model on counted zones.
#include <array>
#include <optional>

#include "sim/engine/counted/counted_zone.h"
#include "sim/engine/counted/players.h"
#include "sim/router/router.h"

namespace zonesim {
namespace {

class RouterZones {
 public:
  RouterZones(const PolicySpec& policy, const Scenario& scenario, PlayerContext& context) {
    const std::span<const ZoneSpec> specs = zones_of(scenario.router.stack);
    for (size_t i = 0; i < specs.size(); ++i) {
      CountedZone& zone =
          zones_[i].emplace(policy, scenario.limit_of(specs[i].name), context, i != kItemZone);
      for (uint32_t cpu = 0; cpu < scenario.router.cpus; ++cpu) zone.add_cpu(cpu);
    }
  }

  [[gnu::always_inline]] void* alloc(uint32_t cpu, uint32_t zone) {
    return zones_[zone]->alloc(cpu);
  }
  [[gnu::always_inline]] void free(uint32_t cpu, uint32_t zone, void* item) {
    zones_[zone]->free(cpu, item);
  }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_[zone]->alloc_bulk(cpu, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_[zone]->free_bulk(cpu, items);
  }

  void rings_filled() {
    for (auto& zone : zones_) {
      if (zone) zone->rings_filled();
    }
  }

  void warmed_up() {
    for (auto& zone : zones_) {
      if (zone) zone->warmed_up();
    }
  }

  void log_occupancy() {
    for (auto& zone : zones_) {
      if (zone) zone->log_occupancy();
    }
  }

  const CountedZone& operator[](size_t zone) const { return *zones_[zone]; }

 private:
  std::array<std::optional<CountedZone>, kMaxZones> zones_;  // in place, to save a load per call
};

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
    for (const ZoneSpec& spec : zones_of(scenario_.router.stack)) {
      result.zones.push_back(zones_[result.zones.size()].result(std::string(spec.name), spec.size));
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

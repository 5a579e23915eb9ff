// The router's zones, counted, as the allocator that the router calls.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "sim/engine/counted/counted_zone.h"
#include "sim/router/zones.h"
#include "sim/scenario/preallocation.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {

class RouterZones {
 public:
  RouterZones(const PolicySpec& policy, const Scenario& scenario, PlayerContext& context) {
    for (const ZoneSpec& spec : zones_of(scenario.router)) {
      const auto index = static_cast<uint32_t>(all_.size());
      const ZoneFacts facts = facts_of(scenario, spec);
      CountedZone& zone = (index < first_.size() ? first_[index] : more_.emplace_back())
                              .emplace(policy.for_zone(facts), scenario.limit_of(spec), context,
                                       spec.role != ZoneRole::item, index, facts.placement);
      all_.push_back(&zone);
      check_preallocation(scenario, spec);
      zone.preallocate(scenario.preallocated(spec));
      for (uint32_t cpu = 0; cpu < scenario.router.cpus; ++cpu) zone.add_cpu(cpu);
    }
  }

  [[gnu::always_inline]] void* alloc(uint32_t cpu, uint32_t zone) { return at(zone).alloc(cpu); }
  [[gnu::always_inline]] void free(uint32_t cpu, uint32_t zone, void* item) {
    at(zone).free(cpu, item);
  }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return at(zone).alloc_bulk(cpu, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    at(zone).free_bulk(cpu, items);
  }

  void rings_filled() {
    for (CountedZone* zone : all_) zone->rings_filled();
  }

  void warmed_up() {
    for (CountedZone* zone : all_) zone->warmed_up();
  }

  void log_occupancy() {
    for (CountedZone* zone : all_) zone->log_occupancy();
  }

  const CountedZone& operator[](size_t zone) const { return *all_[zone]; }

 private:
  [[gnu::always_inline]] CountedZone& at(uint32_t zone) {
    return zone < kNetgraphZones ? *first_[zone] : *all_[zone];
  }

  // Held inline, to save a load on each call.
  std::array<std::optional<CountedZone>, kNetgraphZones> first_;
  std::deque<std::optional<CountedZone>> more_;
  std::vector<CountedZone*> all_;
};

}  // namespace zonesim

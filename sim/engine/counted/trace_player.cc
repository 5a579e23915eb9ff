// An allocation trace on counted zones, which come into being as the trace names them.
#include <deque>
#include <unordered_map>
#include <utility>

#include "sim/engine/counted/counted_zone.h"
#include "sim/engine/counted/players.h"
#include "sim/engine/trace/trace_driver.h"
#include "sim/scenario/preallocation.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

class TracePlayer final : public Player<TraceCall> {
 public:
  TracePlayer(PolicySpec policy, const Scenario& scenario, const HeldCalls& stream,
              const TraceSummary& whole)
      : policy_(std::move(policy)), scenario_(scenario), stream_(stream), whole_(whole) {}

  void play(std::span<const TraceCall> calls) override {
    add_zones();
    const uint64_t warm_up_ns = scenario_.router.warm_up_ns;
    for (const TraceCall& call : calls) {
      state_.now_ns = call.time_ns;
      ++state_.packets;
      if (warm_up_ns != 0 && call.time_ns >= warm_up_ns) end_warm_up();
      driver_.play(call);
      if (in_use_ != nullptr) std::exchange(in_use_, nullptr)->pack();
      context_.memory.advance(call.count);
      if (scenario_.keeps_timeline) zones_[call.zone].log_occupancy();
    }
  }

  PolicyResult finish() override {
    add_zones();
    if (scenario_.router.warm_up_ns != 0) end_warm_up();
    context_.memory.check();
    PolicyResult result{policy_, {}, std::nullopt};
    for (size_t i = 0; i < zones_.size(); ++i) {
      const TraceZone& zone = stream_.zones()[i];
      result.zones.push_back(zones_[i].result(zone.name, zone.item_size));
    }
    return result;
  }

  // What the driver calls.
  void* alloc(uint32_t cpu, uint32_t zone) { return zones_[zone].alloc(cpu_in(zone, cpu)); }
  void free(uint32_t cpu, uint32_t zone, void* item) { zones_[zone].free(cpu_in(zone, cpu), item); }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_[zone].alloc_bulk(cpu_in(zone, cpu), out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_[zone].free_bulk(cpu_in(zone, cpu), items);
  }
  bool alloc_uncached(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_[zone].alloc_uncached(cpu_in(zone, cpu), out);
  }
  void free_uncached(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_[zone].free_uncached(cpu_in(zone, cpu), items);
  }
  void* adopt(uint32_t cpu, uint32_t zone) { return zones_[zone].adopt(cpu); }

 private:
  void add_zones() {
    while (zones_.size() < stream_.zones().size()) {
      const size_t index = zones_.size();
      const TraceZone& zone = (index < whole_.zones.size() ? whole_.zones : stream_.zones())[index];
      const ZoneFacts facts = facts_of(scenario_, zone, whole_.cpus);
      zones_.emplace_back(policy_.for_zone(facts), scenario_.limit_of(zone.name), context_,
                          /*holds_buffers=*/false, /*zone=*/0, facts.placement);
      check_preallocation(scenario_, zone);
      zones_.back().preallocate(scenario_.preallocated(zone));
      if (is_warm_) zones_.back().warmed_up();
    }
  }

  // CPU numbers may be sparse, and most CPUs never touch most zones.
  uint32_t cpu_in(uint32_t zone, uint32_t cpu) {
    const auto [entry, is_new] = cpus_.try_emplace(uint64_t{zone} << 32 | cpu);
    if (is_new) entry->second = zones_[zone].add_cpu(cpu);
    in_use_ = &zones_[zone].cache_of(entry->second);
    in_use_->unpack();
    return entry->second;
  }

  void end_warm_up() {
    if (std::exchange(is_warm_, true)) return;
    for (CountedZone& zone : zones_) zone.warmed_up();
  }

  PolicySpec policy_;
  const Scenario& scenario_;
  const HeldCalls& stream_;
  const TraceSummary& whole_;
  RouterState state_;  // only its clock runs, and it counts calls as packets
  PlayerContext context_{MemoryWatch(scenario_.max_memory), &state_};
  std::deque<CountedZone> zones_;
  std::unordered_map<uint64_t, uint32_t> cpus_;
  VirtualCache* in_use_ = nullptr;  // by the call in hand
  TraceDriver<TracePlayer> driver_{*this};
  bool is_warm_ = false;
};

}  // namespace

std::unique_ptr<Player<TraceCall>> make_trace_player(const PolicySpec& policy,
                                                     const Scenario& scenario,
                                                     const HeldCalls& stream,
                                                     const TraceSummary& whole) {
  return std::make_unique<TracePlayer>(policy, scenario, stream, whole);
}

}  // namespace zonesim

#include "sim/engine/counted/line_players.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/engine/counted/memory_watch.h"
#include "sim/engine/lines/line_zone.h"
#include "sim/engine/trace/trace_driver.h"
#include "sim/router/router.h"
#include "sim/scenario/preallocation.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

// The zones under one policy, as the router's allocator.
class LineZones {
 public:
  explicit LineZones(const Scenario& scenario)
      : scenario_(scenario),
        memory_(scenario.max_memory),
        machine_{{scenario.l2_bytes() / kCacheLineBytes, scenario.llc_bytes() / kCacheLineBytes},
                 [this](uint64_t steps) { memory_.advance(steps); }},
        is_warm_(scenario.router.warm_up_ns == 0) {}

  template <class Zone>
  LineZone& add(const PolicySpec& policy, uint64_t limit, const Zone& zone) {
    check_preallocation(scenario_, zone);
    zones_.push_back(
        std::make_unique<LineZone>(policy, limit, touches_of(scenario_, zone), machine_));
    zones_.back()->preallocate(scenario_.preallocated(zone));
    return *zones_.back();
  }

  LineCaches::Cpu add_cpu() { return machine_.caches.add_cpu(); }
  size_t size() const { return zones_.size(); }
  LineZone& operator[](size_t zone) { return *zones_[zone]; }

  void* alloc(uint32_t cpu, uint32_t zone) { return zones_[zone]->alloc(cpu); }
  void free(uint32_t cpu, uint32_t zone, void* item) { zones_[zone]->free(cpu, item); }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_[zone]->alloc_bulk(cpu, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_[zone]->free_bulk(cpu, items);
  }

  void rings_filled() { forget_counts(); }
  void warmed_up() {
    forget_counts();
    is_warm_ = true;
  }

  bool is_warm() const { return is_warm_; }
  bool has_done_enough() const { return is_warm_ && machine_.work >= kMostModelledTouches; }

  // A trace may have named more zones since the model stopped.
  void add_to(PolicyResult& result, uint64_t events, bool stopped) const {
    result.cache_model_stopped = stopped;
    for (size_t i = 0; i < result.zones.size(); ++i) {
      const LineCounts lines = i < zones_.size() ? zones_[i]->counts() : LineCounts();
      Counts& counts = result.zones[i].counts;
      counts.touched_lines = std::reduce(lines.found.begin(), lines.found.end());
      counts.cold_lines = lines[LineFound::cold];
      counts.llc_lines = lines[LineFound::llc];
      counts.remote_lines = lines[LineFound::remote];
      counts.first_use_lines = lines[LineFound::first_use];
      counts.modelled_events = events;
    }
  }

 private:
  void forget_counts() {
    machine_.work = 0;
    for (const auto& zone : zones_) zone->forget_counts();
  }

  const Scenario& scenario_;
  MemoryWatch memory_;
  LineMachine machine_;
  std::vector<std::unique_ptr<LineZone>> zones_;
  bool is_warm_;
};

class PacketLinePlayer final : public LinePlayer<Packet> {
 public:
  PacketLinePlayer(const PolicySpec& policy, const Scenario& scenario)
      : zones_(scenario), router_(scenario.router, zones_) {
    std::vector<LineCaches::Cpu> cpus(scenario.router.cpus);
    for (LineCaches::Cpu& cpu : cpus) cpu = zones_.add_cpu();
    for (const ZoneSpec& spec : zones_of(scenario.router)) {
      LineZone& zone =
          zones_.add(policy.for_zone(facts_of(scenario, spec)), scenario.limit_of(spec), spec);
      for (const LineCaches::Cpu cpu : cpus) zone.add_cpu(cpu);
    }
  }

  // It stops only at a multiple of kStep, so that the counts do not depend on how the packets were
  // batched.
  void play(std::span<const Packet> packets) override {
    constexpr uint64_t kStep = 1000;
    while (!packets.empty() && !stopped_) {
      stopped_ = played_ % kStep == 0 && zones_.has_done_enough();
      if (stopped_) return;
      const size_t count = std::min<uint64_t>(packets.size(), kStep - played_ % kStep);
      router_.feed(packets.first(count));
      packets = packets.subspan(count);
      played_ += count;
    }
  }

  void finish(PolicyResult& result) override {
    if (!stopped_) router_.finish();
    zones_.add_to(result, router_.stats().offered_packets, stopped_);
  }

 private:
  LineZones zones_;
  Router<LineZones> router_;
  uint64_t played_ = 0;
  bool stopped_ = false;
};

class TraceLinePlayer final : public LinePlayer<TraceCall> {
 public:
  TraceLinePlayer(PolicySpec policy, const Scenario& scenario, const HeldCalls& stream,
                  const TraceSummary& whole)
      : policy_(std::move(policy)),
        scenario_(scenario),
        stream_(stream),
        whole_(whole),
        zones_(scenario) {}

  void play(std::span<const TraceCall> calls) override {
    for (const TraceCall& call : calls) {
      stopped_ = zones_.has_done_enough();
      if (stopped_) return;
      while (zones_.size() <= call.zone) add_zone();
      if (!zones_.is_warm() && call.time_ns >= scenario_.router.warm_up_ns) zones_.warmed_up();
      driver_.play(call);
      if (in_use_ != nullptr) std::exchange(in_use_, nullptr)->pack();
      if (zones_.is_warm() && call.count != 0) ++counted_calls_;
    }
  }

  void finish(PolicyResult& result) override {
    if (!zones_.is_warm()) zones_.warmed_up();
    zones_.add_to(result, counted_calls_, stopped_);
  }

  // What the driver calls.
  void* alloc(uint32_t cpu, uint32_t zone) { return zones_.alloc(cpu_in(zone, cpu), zone); }
  void free(uint32_t cpu, uint32_t zone, void* item) { zones_.free(cpu_in(zone, cpu), zone, item); }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_.alloc_bulk(cpu_in(zone, cpu), zone, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_.free_bulk(cpu_in(zone, cpu), zone, items);
  }
  bool alloc_uncached(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return zones_[zone].alloc_uncached(cpu_in(zone, cpu), out);
  }
  void free_uncached(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_[zone].free_uncached(cpu_in(zone, cpu), items);
  }
  void* adopt(uint32_t /*cpu*/, uint32_t zone) { return zones_[zone].adopt(); }

 private:
  void add_zone() {
    const size_t index = zones_.size();
    const TraceZone& zone = (index < whole_.zones.size() ? whole_.zones : stream_.zones())[index];
    zones_.add(policy_.for_zone(facts_of(scenario_, zone, whole_.cpus)),
               scenario_.limit_of(zone.name), zone);
  }

  // CPU numbers may be sparse, and most CPUs never touch most zones.
  uint32_t cpu_in(uint32_t zone, uint32_t cpu) {
    const auto [entry, is_new] = in_zone_.try_emplace(uint64_t{zone} << 32 | cpu);
    if (is_new) {
      if (!l2_of_.contains(cpu)) l2_of_[cpu] = zones_.add_cpu();
      entry->second = zones_[zone].add_cpu(l2_of_[cpu]);
    }
    in_use_ = &zones_[zone].cache_of(entry->second);
    in_use_->unpack();
    return entry->second;
  }

  PolicySpec policy_;
  const Scenario& scenario_;
  const HeldCalls& stream_;
  const TraceSummary& whole_;
  LineZones zones_;
  std::unordered_map<uint32_t, LineCaches::Cpu> l2_of_;
  std::unordered_map<uint64_t, uint32_t> in_zone_;
  VirtualCache* in_use_ = nullptr;  // by the call in hand
  TraceDriver<TraceLinePlayer> driver_{*this};
  uint64_t counted_calls_ = 0;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<LinePlayer<Packet>> make_packet_line_player(const PolicySpec& policy,
                                                            const Scenario& scenario) {
  return std::make_unique<PacketLinePlayer>(policy, scenario);
}

std::unique_ptr<LinePlayer<TraceCall>> make_trace_line_player(const PolicySpec& policy,
                                                              const Scenario& scenario,
                                                              const HeldCalls& stream,
                                                              const TraceSummary& whole) {
  return std::make_unique<TraceLinePlayer>(policy, scenario, stream, whole);
}

}  // namespace zonesim

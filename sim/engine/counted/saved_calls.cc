// An allocator that passes each of the router's calls on to counted zones, and writes it down.
#include "sim/engine/counted/saved_calls.h"

#include <utility>

#include "sim/engine/counted/router_zones.h"
#include "sim/router/router.h"

namespace zonesim {
namespace {

class SavingZones {
 public:
  SavingZones(const Scenario& scenario, PlayerContext& context, TraceWriter& writer)
      : zones_(parse_policy(scenario.policies.front(), scenario), scenario, context),
        context_(context),
        writer_(writer) {}

  // Out of line, since the router calls them from many places.
  [[gnu::noinline]] void* alloc(uint32_t cpu, uint32_t zone) {
    void* const item = zones_.alloc(cpu, zone);
    write(cpu, zone, item != nullptr ? Op::alloc : Op::fail, std::nullopt);
    return item;
  }
  [[gnu::noinline]] void free(uint32_t cpu, uint32_t zone, void* item) {
    zones_.free(cpu, zone, item);
    write(cpu, zone, Op::free, std::nullopt);
  }
  [[gnu::noinline]] bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    const bool served = zones_.alloc_bulk(cpu, zone, out);
    write(cpu, zone, served ? Op::alloc : Op::fail, out.size());
    return served;
  }
  [[gnu::noinline]] void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    zones_.free_bulk(cpu, zone, items);
    write(cpu, zone, Op::free, items.size());
  }
  void rings_filled() {}
  void warmed_up() {}

 private:
  enum class Op : uint8_t { alloc, free, fail };

  void write(uint32_t cpu, uint32_t zone, Op op, std::optional<uint32_t> bulk) {
    TraceCall call{};
    call.time_ns = context_.state->now_ns;
    call.cpu = cpu;
    call.zone = zone;
    call.is_free = op == Op::free;
    call.is_bulk = bulk.has_value();
    (op == Op::fail ? call.failed : call.count) = bulk.value_or(1);
    writer_.add(call);
  }

  RouterZones zones_;
  const PlayerContext& context_;
  TraceWriter& writer_;
};

}  // namespace

void save_router_calls(PacketStream& packets, const Scenario& scenario, TraceFormat format,
                       OutputFile& file) {
  std::vector<TraceZone> described;
  for (const ZoneSpec& spec : zones_of(scenario.router)) {
    described.push_back({.name = spec.name,
                         .item_size = spec.size,
                         .origin = ZoneOrigin::router_model,
                         .limit = scenario.limit_of(spec)});
  }
  const std::unique_ptr<TraceWriter> writer = TraceWriter::make(format, file, std::move(described));
  PlayerContext context{MemoryWatch(scenario.max_memory)};
  SavingZones zones(scenario, context, *writer);
  Router router(scenario.router, zones);
  context.state = &router.state();
  for (auto batch = packets.next(); !batch.empty(); batch = packets.next()) {
    router.feed(batch);
    context.memory.advance(batch.size());
  }
  router.finish();
  writer->finish({});
}

}  // namespace zonesim

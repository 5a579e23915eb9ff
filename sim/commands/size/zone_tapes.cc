// Plays the router or a trace into a TapeAllocator.
#include "sim/commands/size/zone_tapes.h"

#include <algorithm>

#include "sim/engine/counted/memory_watch.h"
#include "sim/engine/limits/tape_allocator.h"
#include "sim/engine/trace/trace_driver.h"
#include "sim/router/router.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

ZoneTapes record(PacketStream& stream, RouterOptions options, const Placement& placement,
                 MemoryWatch memory) {
  options.warm_up_ns = 0;
  ZoneTapes recording;
  recording.tapes.resize(zones_of(options).size());
  TapeAllocator allocator(recording.tapes, placement);
  Router router(options, allocator);
  const uint32_t bytes = buffer_bytes(options);
  for (auto packets = stream.next(); !packets.empty(); packets = stream.next()) {
    for (const Packet& packet : packets) {
      recording.longest_chain =
          std::max(recording.longest_chain, chain_length(bytes, packet.wire_length));
    }
    router.feed(packets);
    memory.advance(packets.size());
  }
  router.finish();
  recording.sessions = router.stats().sessions_created;
  return recording;
}

ZoneTapes record(TraceStream& stream, const Placement& placement, MemoryWatch memory) {
  ZoneTapes recording;
  TapeAllocator allocator(recording.tapes, placement);
  TraceDriver driver(allocator);
  for (auto calls = stream.next(); !calls.empty(); calls = stream.next()) {
    recording.tapes.resize(stream.zones().size());
    for (const TraceCall& call : calls) {
      driver.play(call);
      memory.advance(call.count);
    }
  }
  recording.tapes.resize(stream.zones().size());
  return recording;
}

}  // namespace

ZoneTapes record_calls(const Input& input, const Scenario& scenario) {
  const std::unique_ptr<Pass> pass = input.open(scenario.reading);
  const MemoryWatch memory(scenario.max_memory);
  const Placement placement = placement_of(scenario);
  if (PacketStream* const packets = pass->packets())
    return record(*packets, scenario.router, placement, memory);
  return record(*pass->calls(), placement, memory);
}

}  // namespace zonesim

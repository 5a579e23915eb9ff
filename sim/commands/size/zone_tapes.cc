// An allocator that never fails, behind the router or a trace.
#include "sim/commands/size/zone_tapes.h"

#include <algorithm>

#include "sim/engine/counted/memory_watch.h"
#include "sim/engine/trace/trace_driver.h"
#include "sim/router/router.h"

namespace zonesim {
namespace {

class TapeAllocator {
 public:
  explicit TapeAllocator(std::deque<Tape>& tapes) : tapes_(tapes) {}

  void* alloc(uint32_t cpu, uint32_t zone) {
    tapes_[zone].add(CallRun::Op::allocs, cpu, 1);
    return this;
  }
  void free(uint32_t cpu, uint32_t zone, void* /*item*/) {
    tapes_[zone].add(CallRun::Op::frees, cpu, 1);
  }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    tapes_[zone].add(CallRun::Op::alloc_bulk, cpu, out.size());
    std::fill(out.begin(), out.end(), this);
    return true;
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    tapes_[zone].add(CallRun::Op::free_bulk, cpu, items.size());
  }
  void* adopt(uint32_t cpu, uint32_t zone) {
    tapes_[zone].add(CallRun::Op::adopt, cpu, 1);
    return this;
  }
  void rings_filled() {}
  void warmed_up() {}

 private:
  std::deque<Tape>& tapes_;
};

ZoneTapes record(PacketStream& stream, RouterOptions options, MemoryWatch memory) {
  options.warm_up_ns = 0;
  ZoneTapes recording;
  recording.tapes.resize(zones_of(options).size());
  TapeAllocator allocator(recording.tapes);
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

ZoneTapes record(TraceStream& stream, MemoryWatch memory) {
  ZoneTapes recording;
  TapeAllocator allocator(recording.tapes);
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
  if (PacketStream* const packets = pass->packets())
    return record(*packets, scenario.router, memory);
  return record(*pass->calls(), memory);
}

}  // namespace zonesim

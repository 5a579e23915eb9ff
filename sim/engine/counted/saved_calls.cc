// Writes the router's stream as a trace.
#include <utility>

#include "sim/engine/counted/counted.h"
#include "sim/engine/counted/players.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {

void save_router_calls(Pass& pass, const Scenario& scenario, TraceFormat format, OutputFile& file) {
  const Scenario first = group_by_stream(pass, scenario).front().scenario;
  std::vector<TraceZone> zones;
  for (const StreamZone& zone : router_zones(first)) {
    zones.push_back({.name = zone.name,
                     .item_size = zone.item_size,
                     .origin = ZoneOrigin::router_model,
                     .limit = zone.limit});
  }
  const std::unique_ptr<TraceWriter> writer = TraceWriter::make(format, file, std::move(zones));
  const auto player = make_counted_player(parse_policy(first.policies.front(), first), first);
  emit_calls(pass, first, Delivery::limited_allocations, [&](const CallBatch& batch) {
    const Receipt receipt = first.limits.empty() ? Receipt::served : player->play(batch);
    for (size_t i = 0; i < batch.calls.size(); ++i) {
      const Call& call = batch.calls[i];
      if (is_mark(call.op)) continue;
      const bool failed = receipt == Receipt::refused && i + 1 == batch.calls.size();
      writer->add({.time_ns = batch.moments[i].time_ns,
                   .id = 0,
                   .count = failed ? 0 : call.count,
                   .cpu = call.cpu,
                   .zone = call.zone,
                   .is_free = is_free(call.op),
                   .is_bulk = !is_single(call.op),
                   .has_id = false,
                   .failed = failed ? call.count : 0});
    }
    return receipt;
  });
  writer->finish({});
}

}  // namespace zonesim

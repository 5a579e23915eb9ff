#include "sim/engine/counted/held_calls.h"

namespace zonesim {

bool HeldCalls::hold(std::span<const TraceCall> calls, size_t players) {
  constexpr size_t kBytesPerZone = size_t{32} << 10;  // mostly its depot's first buckets
  const std::span<const TraceZone> fresh = std::span(stream_.zones()).subspan(zones_held_);
  batches_.push_back({{calls.begin(), calls.end()}, {fresh.begin(), fresh.end()}});
  calls_held_ += calls.size();
  zones_held_ += fresh.size();
  return calls_held_ * sizeof(TraceCall) < zones_held_ * kBytesPerZone * (players - 1);
}

void HeldCalls::replay(const std::function<void(std::span<const TraceCall>)>& play) {
  shown_.clear();
  is_replaying_ = true;
  for (const Batch& batch : batches_) {
    shown_.insert(shown_.end(), batch.new_zones.begin(), batch.new_zones.end());
    play(batch.calls);
  }
  is_replaying_ = false;
}

}  // namespace zonesim

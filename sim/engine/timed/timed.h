// The timed engine: how long the allocator's calls take on this machine. See docs/timing.md.
#pragma once

#include <cstdint>
#include <span>

#include "sim/engine/timed/timing.h"
#include "sim/input/stream/packet.h"
#include "sim/input/stream/trace.h"
#include "sim/router/options.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {

struct TimingOptions {
  uint32_t zone_capacity = 512;   // items per CPU in the `Zone` row: pass --capacity
  uint32_t samples = 12;          // per row
  uint32_t sample_ms = 20;        // the least that one sample lasts
  uint32_t max_calls = 1000000;   // in the window; more is never recorded
  uint64_t trace_warm_up_ns = 0;  // a trace's window opens here: pass --warm-up
};

// Both read `input` from where it stands, and only as far as the window needs. Neither prints.
Timing time_packets(PacketStream& input, const RouterOptions& router,
                    std::span<const PolicySpec> policies, const TimingOptions& options = {});
Timing time_trace(TraceStream& input, std::span<const PolicySpec> policies,
                  const TimingOptions& options = {});

}  // namespace zonesim

// Plays an input into the cache model under one policy. It runs beside that policy's Player, on
// zones of its own, so that a run without the model pays nothing for it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "sim/engine/counted/counts.h"
#include "sim/engine/counted/held_calls.h"
#include "sim/input/stream/packet.h"
#include "sim/input/stream/trace.h"

namespace zonesim {

// The model stops once it has counted about this many touches of items' lines.
inline constexpr uint64_t kMostModelledTouches = 16'000'000;

template <class Event>
class LinePlayer {
 public:
  virtual ~LinePlayer() = default;
  virtual void play(std::span<const Event> events) = 0;
  // Adds the lines to what the Player found.
  virtual void finish(PolicyResult& result) = 0;
};

// The arguments are those of the Players.
std::unique_ptr<LinePlayer<Packet>> make_packet_line_player(const PolicySpec& policy,
                                                            const Scenario& scenario);
std::unique_ptr<LinePlayer<TraceCall>> make_trace_line_player(const PolicySpec& policy,
                                                              const Scenario& scenario,
                                                              const HeldCalls& stream,
                                                              const TraceSummary& whole);

}  // namespace zonesim

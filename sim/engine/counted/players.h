// Plays one kind of input into counted zones under one policy.
#pragma once

#include <memory>
#include <span>

#include "sim/engine/counted/counts.h"
#include "sim/engine/counted/held_calls.h"
#include "sim/input/stream/packet.h"
#include "sim/input/stream/trace.h"
#include "sim/scenario/policy_spec.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

template <class Event>
class Player {
 public:
  virtual ~Player() = default;
  virtual void play(std::span<const Event> events) = 0;
  virtual PolicyResult finish() = 0;
};

// The scenario, the stream and `whole` must outlive the player. The stream is asked only for its
// zones. `whole` is the summary of an earlier pass, which only a policy that picks its size needs.
std::unique_ptr<Player<Packet>> make_packet_player(const PolicySpec& policy,
                                                   const Scenario& scenario);
std::unique_ptr<Player<TraceCall>> make_trace_player(const PolicySpec& policy,
                                                     const Scenario& scenario,
                                                     const HeldCalls& stream,
                                                     const TraceSummary& whole);

}  // namespace zonesim

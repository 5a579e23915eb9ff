// Measures rates, frame sizes and steering.
#pragma once

#include "sim/commands/inspect/profile.h"
#include "sim/input/stream/packet.h"
#include "sim/router/options.h"

namespace zonesim {

// Reads the stream to its end. CPUs are chosen by the router model's own code.
TrafficProfile profile_traffic(PacketStream& stream, const RouterOptions& router);

}  // namespace zonesim

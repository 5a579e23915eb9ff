// What every reader of an input gives.
#pragma once

#include "sim/input/stream/packet.h"
#include "sim/input/stream/summary.h"
#include "sim/input/stream/trace.h"

namespace zonesim {

// One reading of an input, from its start. It may be dropped before the end.
class Pass {
 public:
  virtual ~Pass() = default;
  // Exactly one of these two is not null.
  virtual PacketStream* packets() { return nullptr; }
  virtual TraceStream* calls() { return nullptr; }
  // What has been read so far: the whole input, once the stream has ended.
  virtual InputSummary summary() const = 0;
};

}  // namespace zonesim

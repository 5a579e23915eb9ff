// Holds the start of a trace for as long as that takes less memory than playing it would.
//
// Each player has zones of its own, at tens of kilobytes each. If a trace with many zones is held
// to its end, the players can take turns, and only one player's zones exist at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "sim/input/stream/trace.h"

namespace zonesim {

class HeldCalls {
 public:
  explicit HeldCalls(const TraceStream& stream) : stream_(stream) {}

  // What the players must take for the stream's zones. During replay() they are as they were when
  // each batch was read, since a later row may change a zone's item size.
  const std::vector<TraceZone>& zones() const { return is_replaying_ ? shown_ : stream_.zones(); }

  // Takes the batch that the stream has just given. False once holding more is not worth it.
  bool hold(std::span<const TraceCall> calls, size_t players);
  void replay(const std::function<void(std::span<const TraceCall>)>& play);
  void clear() { batches_.clear(); }

 private:
  struct Batch {
    std::vector<TraceCall> calls;
    std::vector<TraceZone> new_zones;
  };

  const TraceStream& stream_;
  std::vector<Batch> batches_;
  size_t calls_held_ = 0;
  size_t zones_held_ = 0;
  std::vector<TraceZone> shown_;
  bool is_replaying_ = false;
};

}  // namespace zonesim

// A *player* plays a stream's calls under one policy, on zones of its own.
#pragma once

#include <cstdint>
#include <memory>

#include "sim/engine/counted/counts.h"
#include "sim/engine/stream/stream.h"

namespace zonesim {

class Player {
 public:
  virtual ~Player() = default;
  virtual Receipt play(const CallBatch& batch) = 0;
  virtual void finish(const StreamEnd& end, PolicyResult& result) = 0;
};

std::unique_ptr<Player> make_counted_player(const PolicySpec& policy, const Scenario& scenario);

// The cache model stops once it has counted about this many touches of items' lines.
inline constexpr uint64_t kMostModelledTouches = 16'000'000;

// The cache model. It adds its lines to the result of the policy's counted player. It is apart from
// that, so that a run without the model pays nothing for it.
std::unique_ptr<Player> make_line_player(const PolicySpec& policy, const Scenario& scenario);

// The router with counted zones compiled into it. It counts what a stream and a counted player
// would, but sooner, and it sees allocations fail. It fills in `result` as it finishes.
std::unique_ptr<EventSink> make_inlined_router(const PolicySpec& policy, const Scenario& scenario,
                                               PolicyResult& result);

}  // namespace zonesim

// Records all of an input's calls, as they are when nothing fails, on one Tape for each zone.
#pragma once

#include <cstdint>
#include <deque>

#include "sim/engine/limits/tape.h"
#include "sim/input/input.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

// The warm-up is included.
struct ZoneTapes {
  std::deque<Tape> tapes;  // by zone
  uint64_t sessions = 0;
  uint32_t longest_chain = 1;  // in buffers
};

ZoneTapes record_calls(const Input& input, const Scenario& scenario);

}  // namespace zonesim

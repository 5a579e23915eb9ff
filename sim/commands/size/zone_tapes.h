// Puts all of an input's calls on tapes, as they are when nothing fails.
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

// Makes identities: of subscribers, and of whatever else needs a key that is never 0.
#pragma once

#include <cstdint>

#include "sim/base/random.h"
#include "sim/input/stream/packet.h"

namespace zonesim {

// Well mixed, and never kNoSubscriber. Distinct for distinct values, but for one pair in 2^64.
constexpr uint64_t identity_of(uint64_t value) {
  const uint64_t mixed = mix(value ^ 0x5bd1e9955bd1e995);
  return mixed == kNoSubscriber ? 1 : mixed;
}

}  // namespace zonesim

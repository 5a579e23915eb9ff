// The sizing formula that needs no traffic.
#pragma once

#include <cstddef>

#include "sim/commands/size/sizing.h"
#include "sim/commands/size/zone_tapes.h"
#include "sim/engine/counted/counts.h"

namespace zonesim {

inline constexpr const char* kCachedPlace = "cached";

WorstCase worst_case(const RouterOptions& router, const PolicyResult& result,
                     const ZoneTapes& recording, size_t zone);

}  // namespace zonesim

// The sizing formula that needs no traffic.
#pragma once

#include <cstddef>

#include "sim/commands/size/sizing.h"
#include "sim/commands/size/zone_tapes.h"
#include "sim/engine/counted/counts.h"

namespace zonesim {

inline constexpr const char* kCachedPlace = "cached";

// By one CPU. Its cross bucket counts once for each other domain: each may have had to make new
// items while the bucket was full of its own.
uint64_t most_withheld(const PolicyResult& result, size_t zone, uint32_t depots);

WorstCase worst_case(const RouterOptions& router, const PolicyResult& result,
                     const ZoneTapes& recording, size_t zone, uint32_t depots);

}  // namespace zonesim

// Whether a run worked the policies hard enough to tell them apart.
#pragma once

#include <cstdint>
#include <span>

#include "sim/engine/counted/counts.h"

namespace zonesim {

// With fewer trips than this, the ranking depends mostly on how full the caches happened to be at
// the start and the end.
inline constexpr uint64_t kEnoughTrips = 1000;

// Every caching policy made too few trips after the rings' fill, and no allocation failed.
bool is_too_light(std::span<const PolicyResult> results);

}  // namespace zonesim

#include "sim/engine/counted/lightness.h"

#include <algorithm>

namespace zonesim {

bool is_too_light(std::span<const PolicyResult> results) {
  bool any_caches = false;
  for (const PolicyResult& result : results) {
    const Counts total = result.total();
    if (total.failures != 0 || result.cannot_start()) return false;
    if (std::ranges::none_of(result.policy.parts(), &PolicySpec::has_buckets)) continue;
    if (total.trips_after_fill() >= kEnoughTrips) return false;
    any_caches = true;
  }
  return any_caches;
}

}  // namespace zonesim

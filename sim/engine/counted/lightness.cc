// Looks at the trips of the policies that cache.
#include "sim/engine/counted/lightness.h"

#include <algorithm>
#include <vector>

namespace zonesim {
namespace {

std::vector<uint64_t> trips_of_caching_policies(std::span<const PolicyResult> results) {
  std::vector<uint64_t> trips;
  for (const PolicyResult& result : results) {
    if (std::ranges::any_of(result.policy.parts(), &PolicySpec::has_buckets))
      trips.push_back(result.total().trips_after_fill());
  }
  std::sort(trips.begin(), trips.end());
  return trips;
}

}  // namespace

uint64_t most_trips(std::span<const PolicyResult> results) {
  const std::vector<uint64_t> trips = trips_of_caching_policies(results);
  return trips.empty() ? 0 : trips.back();
}

bool is_too_light(std::span<const PolicyResult> results) {
  for (const PolicyResult& result : results) {
    if (result.total().failures != 0 || result.cannot_start()) return false;
  }
  const std::vector<uint64_t> trips = trips_of_caching_policies(results);
  return !trips.empty() && trips.back() < kEnoughTrips;
}

bool separates_policies(std::span<const PolicyResult> results) {
  const std::vector<uint64_t> trips = trips_of_caching_policies(results);
  return !trips.empty() && trips.back() - trips.front() > trips.front() / 20;
}

}  // namespace zonesim

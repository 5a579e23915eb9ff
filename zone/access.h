// What the C interface and the mempool driver need of the public classes' private parts.
#pragma once

#include <uzone/zone/zone.h>

#include <cstddef>

namespace uzone::internal {

struct Access {
  static Lender* lender_of(Zone& zone) { return zone.lender_; }
  static Lender* lender_of(Cache& cache) { return cache.lender_; }
  static void* const* door_of(Zone& zone) { return &zone.doors_.any; }

  // Whether Zone and Cache begin with the fields that <uzone/inlined.h> declares for C.
  template <class ZoneStart, class CacheStart>
  static constexpr bool matches() {
    return offsetof(Zone, doors_) == offsetof(ZoneStart, doors) &&
           offsetof(Zone, deferred_door_) == offsetof(ZoneStart, deferred_door) &&
           offsetof(Zone, lender_) == offsetof(ZoneStart, lender) &&
           offsetof(Cache, hits_) == offsetof(CacheStart, hits) &&
           offsetof(Cache, lender_) == offsetof(CacheStart, lender);
  }
};

}  // namespace uzone::internal

// Refuses impossible zone options, and fills in those left to the library.
#pragma once

#include <uzone/zone/cache/chosen_policy.h>
#include <uzone/zone/options.h>

namespace uzone::internal {

// Returns the options with the defaults filled in, and sets `policy`. `primary` has the options of
// the zone that options.primary refers to, if any, and `homes` is homes_of() that zone or this one.
// Throws std::invalid_argument, which names the zone, the option and the reason.
ZoneOptions validated(ZoneOptions options, const ZoneOptions* primary, size_t homes,
                      ChosenPolicy& policy);

}  // namespace uzone::internal

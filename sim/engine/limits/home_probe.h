// As probe(), for a zone with a depot on each NUMA domain: there it matters which item is freed.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/engine/limits/probe.h"

namespace zonesim {

// The tape names its items. Of the result, `peak` is all the items that the zone came to have, in
// its depots too, and nothing is known to be unneeded.
std::optional<Passed> probe_with_homes(const Tape& tape, const PolicySpec& policy,
                                       const ZoneFacts& zone, uint64_t limit);

}  // namespace zonesim

// Everything that decides a run's counts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/input/input.h"
#include "sim/input/stream/options.h"
#include "sim/router/options.h"
#include "sim/router/zones.h"

namespace zonesim {

struct ZoneLimit {
  std::string zone;
  uint64_t items;  // 0 for no limit
};

struct Scenario {
  std::string input = kDefaultInput;
  InputOptions reading;
  RouterOptions router;                 // its warm-up applies to a trace too
  std::vector<std::string> policies;    // as parse_policy takes them
  uint32_t capacity = 512;              // per CPU, for the policies that have no `size`
  std::vector<ZoneLimit> limits;        // at most one a zone
  uint64_t max_memory = 4'000'000'000;  // bytes that the process may have resident; 0 for any
  bool keeps_timeline = false;          // fills ZoneResult::timeline, and changes no count

  uint64_t limit_of(std::string_view zone) const {
    for (const ZoneLimit& limit : limits) {
      if (limit.zone == zone) return limit.items;
    }
    return 0;
  }

  // A pool's own name counts before one that all the pools share. Otherwise the last wins.
  uint64_t limit_of(const ZoneSpec& zone) const {
    uint64_t items = 0;
    bool is_own = false;
    for (const ZoneLimit& limit : limits) {
      if (is_own ? !is_singled_out(zone, limit.zone) : !is_called(zone, limit.zone)) continue;
      is_own = is_singled_out(zone, limit.zone);
      items = limit.items;
    }
    return items;
  }
};

}  // namespace zonesim

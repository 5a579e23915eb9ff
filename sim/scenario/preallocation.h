// --preallocate: reading it, writing it back, and what it may not ask for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/scenario/scenario.h"

namespace zonesim {

// Takes "N" or "ZONE=N". Throws UsageError.
void add_preallocation(Scenario& scenario, std::string_view text);
std::vector<std::string> preallocation_texts(const Scenario& scenario);

// These throw OptionError if a zone would start with more items than its limit.
void check_preallocation(const Scenario& scenario, const ZoneSpec& zone);
void check_preallocation(const Scenario& scenario, const TraceZone& zone);

}  // namespace zonesim

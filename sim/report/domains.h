// What reports say of a machine with several NUMA domains. With one, they say nothing.
#pragma once

#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"

namespace zonesim {

inline constexpr const char* kDomainsHeading = "Between NUMA domains";

inline bool has_domains(const CountedRun& run) { return run.scenario.router.domains > 1; }

// A table with no rows, and a row for it.
TextTable domains_table(const char* first_title);
std::vector<std::string> domains_row(const std::string& name, const Counts& counts);

}  // namespace zonesim

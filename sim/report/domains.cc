#include "sim/report/domains.h"

#include <fmt/core.h>

#include "sim/report/sections.h"
#include "sim/router/domains.h"

namespace zonesim {

TextTable domains_table(const char* first_title) {
  return {{{first_title, true},
           {"cross-domain\nfrees"},
           {"of all\nfrees"},
           {"cross-domain\nallocations"},
           {"of all\nallocations"},
           {"items\nborrowed"}}};
}

std::vector<std::string> domains_row(const std::string& name, const Counts& counts) {
  const auto share = [](uint64_t part, uint64_t whole) {
    if (whole == 0) return percent(std::nullopt);
    return percent(static_cast<double>(part) / static_cast<double>(whole));
  };
  return {name,
          cell(counts.cross_domain_frees),
          share(counts.cross_domain_frees, counts.frees),
          cell(counts.cross_domain_allocs),
          share(counts.cross_domain_allocs, counts.allocs),
          cell(counts.borrowed)};
}

}  // namespace zonesim

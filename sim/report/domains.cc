#include "sim/report/domains.h"

#include <fmt/core.h>

#include "sim/report/sections.h"
#include "sim/router/domains.h"

namespace zonesim {
namespace {

// "CPUs 0-3,8", "port 1" or "no port": those of the first `count` that are on the domain.
template <class DomainOf>
std::string members_of(uint32_t domain, const char* noun, uint32_t count, DomainOf domain_of) {
  constexpr size_t kLongestText = 40;
  std::string text;
  uint32_t members = 0;
  for (uint32_t first = 0; first < count; ++first) {
    if (domain_of(first) != domain) continue;
    if (text.size() > kLongestText) return fmt::format("{}s {},...", noun, text);
    uint32_t last = first;
    while (last + 1 < count && domain_of(last + 1) == domain) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", first);
    if (last != first) text += fmt::format("-{}", last);
    members += last - first + 1;
    first = last;
  }
  if (members == 0) return fmt::format("no {}", noun);
  return fmt::format("{}{} {}", noun, members == 1 ? "" : "s", text);
}

}  // namespace

std::string describe_domains(const CountedRun& run) {
  const RouterOptions& router = run.scenario.router;
  const bool is_trace = run.input.kind == InputKind::trace;
  if (is_trace && router.cpu_domains.empty()) return "the CPUs are in equal blocks";
  const uint32_t cpus = is_trace ? router.cpu_domains.size() : router.cpus;
  std::string text;
  for (uint32_t domain = 0; domain < router.domains; ++domain) {
    text += fmt::format(
        "{}{} has {}", domain == 0 ? "" : "; ", domain,
        members_of(domain, "CPU", cpus, [&](uint32_t cpu) { return domain_of_cpu(router, cpu); }));
    if (is_trace) continue;
    text += " and " + members_of(domain, "port", router.ports,
                                 [&](uint32_t port) { return domain_of_port(router, port); });
  }
  if (is_trace) text += "; any higher CPUs repeat that pattern";
  return text;
}

Table domains_table(const char* first_title) {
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

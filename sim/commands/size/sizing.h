// How many items each zone needs. docs/reference/size.md has the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/commands/size/demand.h"
#include "sim/engine/counted/counts.h"
#include "sim/input/input.h"
#include "sim/scenario/scenario.h"

namespace zonesim {

// What a zone would hold if every place were full at once: a sum of products.
struct WorstCase {
  struct Term {
    std::string place;
    std::string formula;  // such as "4 CPUs x 512 cached"
    uint64_t items;
  };
  std::vector<Term> terms;

  uint64_t items() const;
};

// A limit to deploy, as a sum in which each part has a reason.
struct Recommendation {
  struct Step {
    std::string key;  // for programs
    std::string reason;
    uint64_t adds;
    uint64_t total;
  };
  std::vector<Step> steps;  // none if there is nothing to recommend

  std::optional<uint64_t> limit() const {
    return steps.empty() ? std::nullopt : std::optional(steps.back().total);
  }
};

// The limits are empty for an input with no events, and for a zone with no allocations.
struct ZoneSize {
  std::optional<uint64_t> min_limit;  // whichever of the next two the policy has
  std::optional<uint64_t> with_recovery;
  std::optional<uint64_t> without_recovery;
  uint32_t depots = 1;               // one for each NUMA domain, unless the zone is a DPDK pool
  uint64_t sum_of_domain_peaks = 0;  // of live items, if there are several
  WorstCase worst_case;
  Recommendation recommended;
};

// A system that gets lines to paste.
struct Target {
  std::string platform;
  const Platform* stack;
  PolicySpec policy;  // the platform's own, at the cache size to deploy
  size_t result;      // whose recommended limits its lines use
};

// Lines for a platform's configuration.
struct PlatformSetting {
  std::string platform;
  std::string policy;
  std::string where;  // what to paste the lines into
  std::vector<std::string> lines;
  std::string note;
};

struct Sizing {
  CountedRun run;                            // with no limits
  std::vector<std::vector<ZoneSize>> sizes;  // by result, then zone
  std::vector<Target> targets;               // the first is the one that the report opens with
  std::string cache_reason;                  // why DPDK's cache has that size, as a sentence
  Margins margins;
  std::string_view driver = kNoDriver;  // the most demanding of those covered
  std::vector<PlatformSetting> settings;

  bool has_input() const { return !run.scenario.input.empty(); }
};

// The input must allow several passes. Both throw UsageError and InputError.
Sizing size_zones(const Input& input, const Scenario& scenario, const Margins& margins = {});
// With no traffic to go by, every place counts as full. The scenario's input is empty.
Sizing size_from_configuration(const Scenario& scenario);

}  // namespace zonesim

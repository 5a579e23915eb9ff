// How many items each zone needs. docs/size.md has the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

// The limits are empty for an input with no events, and for a zone with no allocations.
struct ZoneSize {
  std::optional<uint64_t> min_limit;  // whichever of the next two the policy has
  std::optional<uint64_t> with_recovery;
  std::optional<uint64_t> without_recovery;
  WorstCase worst_case;
};

// Lines for a platform's configuration, sized under that platform's own policy.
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
  std::vector<PlatformSetting> settings;
};

// The input must allow several passes. Throws UsageError and InputError.
Sizing size_zones(const Input& input, Scenario scenario);

}  // namespace zonesim

// How a result differs from a saved one. docs/reference/compare.md has the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sim/render/json.h"

namespace zonesim {

struct BaselineMetric {
  const char* key;
  const char* title;
  const char* path;  // in a zone
  bool gates;
  bool accumulates;  // a longer input gives a higher figure
};

inline constexpr BaselineMetric kBaselineMetrics[] = {
    {"trips", "trips", "/trips", true, true},
    {"cold_lines", "cold lines", "/cold_lines", true, true},
    {"peak", "peak", "/peak/total", true, false},
    {"peak_live", "peak live", "/peak_live", true, false},
    {"failures", "failures", "/failures", true, true},
    {"min_limit", "min limit", "/min_limit", false, false},
    {"recommended_limit", "recommended limit", "/recommended_limit", false, false},
};

struct FigureChange {
  const BaselineMetric* metric;  // null for a time
  double before;
  double now;
  bool regressed = false;
  bool per_packet = false;

  // As a fraction. Empty for a rise from zero.
  std::optional<double> share() const;
};

struct ZoneChange {
  std::optional<std::string> zone;  // empty for the sum of the zones
  std::vector<FigureChange> figures = {};
};

struct PolicyChange {
  size_t row;  // among the new result's
  std::string policy;
  std::string baseline_policy;
  Json cell;  // the values that a sweep varies
  std::vector<ZoneChange> zones = {};
  ZoneChange total = {};
  std::optional<FigureChange> time = {};  // in ns
};

struct AssumptionChange {
  std::string name;
  Json before;
  Json now;
};

struct BaselineChange {
  std::string file;
  std::optional<double> max_regression;
  bool per_object = false;  // what accumulates is given per 1000 objects
  std::vector<PolicyChange> policies = {};
  std::vector<AssumptionChange> assumptions = {};
  std::vector<std::string> unmatched = {};  // rows that the baseline lacks
  std::vector<std::string> missing = {};    // zones that only the baseline has, of a policy in both
  std::vector<std::string> not_run = {};    // policies and cells that only the baseline has
  std::vector<const BaselineMetric*> unchecked = {};  // in some row, only one side has them
  bool has_evidence = false;  // some row has allocations, and a figure to check
};

BaselineChange change_from(const Json& baseline, const Json& result, const std::string& file,
                           std::optional<double> max_regression);

// "uma", "uma, zone mbuf", "uma at cpus=4, zone mbuf".
std::string row_name(const std::string& policy, const Json& cell,
                     const std::optional<std::string>& zone = {});

}  // namespace zonesim

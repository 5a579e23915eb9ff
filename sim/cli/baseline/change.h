// Two results side by side. docs/reference/compare.md has the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sim/cli/baseline/saved.h"

namespace zonesim {

struct FigureChange {
  const char* key;
  std::string title;
  double before;
  double now;
  bool gates = false;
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
  Row cell;  // the values that a sweep varies
  std::vector<ZoneChange> zones = {};
  ZoneChange total = {};
  std::optional<FigureChange> time = {};
};

struct BaselineChange {
  std::optional<double> max_regression;
  bool per_object = false;  // what accumulates is given per 1000 objects
  std::vector<PolicyChange> policies = {};
  Table assumptions = {};                   // the `name`, `before` and `now` of each that differs
  std::vector<std::string> unmatched = {};  // rows that the baseline lacks
  std::vector<std::string> missing = {};    // zones that only the baseline has, of a policy in both
  std::vector<std::string> not_run = {};    // policies and cells that only the baseline has
  std::vector<std::string> unchecked = {};  // keys that, in some row, only one side has
  bool has_evidence = false;                // some row has allocations, and a figure to check
};

BaselineChange change_between(const SavedResult& before, const SavedResult& now,
                              std::optional<double> max_regression);

// "uma", "uma, zone mbuf", "uma at cpus=4, zone mbuf".
std::string row_name(const std::string& policy, const Row& cell,
                     const std::optional<std::string>& zone = {});

// Adds the change to the result, after its verdict. Returns why --max-regression fails, a line for
// each cause: none if it passes, or was not given.
std::vector<std::string> add_change(Result& result, const SavedResult& baseline,
                                    const std::string& file, std::optional<double> max_regression);

}  // namespace zonesim

// Pairs the rows of two results, and compares their figures.
#include "sim/cli/baseline/change.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/cli/baseline/saved.h"
#include "sim/report/json.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

struct Side {
  const Json& result;
  std::vector<ResultRow> rows;
  std::vector<Json> cells = {};  // by row
};

struct Pair {
  size_t before;
  size_t now;
};

Texts varied_keys(const Json& baseline, const Json& result) {
  Texts keys;
  for (const Json* side : {&result, &baseline}) {
    for (const auto& axis : value_at(*side, "/grid").items()) {
      if (axis.value().size() > 1 && std::ranges::count(keys, axis.key()) == 0)
        keys.push_back(axis.key());
    }
  }
  return keys;
}

Side side_of(const Json& result, const Texts& varied) {
  Side side{result, result_rows(result)};
  for (const ResultRow& row : side.rows) {
    Json& cell = side.cells.emplace_back(Json::object());
    for (const std::string& key : varied) {
      cell[key] = row.total->value(key, result.at("assumptions").value(key, Json()));
      // A factor is 1 in a row and 1.0 among the assumptions.
      if (cell[key].is_number_float()) cell[key] = json_of(plain_number(cell[key].get<double>()));
    }
  }
  return side;
}

bool has_one_policy(const Side& side) {
  return std::ranges::all_of(
      side.rows, [&](const ResultRow& row) { return row.policy == side.rows.front().policy; });
}

// Pairs rows by the policy's text, and failing that by its resolved keys. If each side has only one
// policy, those two are paired.
std::vector<Pair> pair_rows(const Side& before, const Side& now, BaselineChange& change) {
  const bool is_duel = has_one_policy(before) && has_one_policy(now);
  std::map<std::pair<std::string, std::string>, size_t> written, meant;
  for (size_t row = 0; row < before.rows.size(); ++row) {
    const std::string cell = before.cells[row].dump();
    written.insert({{cell, is_duel ? "" : before.rows[row].policy}, row});
    if (!before.rows[row].resolved_policy.empty())
      meant.insert({{cell, before.rows[row].resolved_policy}, row});
  }
  std::vector<Pair> pairs;
  std::vector<bool> is_used(before.rows.size());
  for (size_t row = 0; row < now.rows.size(); ++row) {
    const std::string cell = now.cells[row].dump();
    const auto by_text = written.find({cell, is_duel ? "" : now.rows[row].policy});
    const auto by_meaning = meant.find({cell, now.rows[row].resolved_policy});
    if (by_text == written.end() && by_meaning == meant.end()) {
      change.unmatched.push_back(row_name(now.rows[row].policy, now.cells[row]));
      continue;
    }
    pairs.push_back({(by_text != written.end() ? by_text : by_meaning)->second, row});
    is_used[pairs.back().before] = true;
  }
  for (const auto& [name, row] : written) {
    if (!is_used[row])
      change.not_run.push_back(row_name(before.rows[row].policy, before.cells[row]));
  }
  return pairs;
}

double count_at(const Json& counts, const char* path) {
  return number_at(counts, path).value_or(0);
}
double requests(const Json& counts) {
  return count_at(counts, "/allocs") + count_at(counts, "/failures");
}

std::optional<double> figure(const Json& counts, const BaselineMetric& metric, bool per_object) {
  std::optional<double> value = number_at(counts, metric.path);
  if (!value) return value;
  const bool is_trips = std::string_view(metric.key) == "trips";
  if (is_trips) value = std::max(*value - count_at(counts, "/fill_trips"), 0.0);
  if (!per_object || !metric.accumulates || *value == 0) return value;
  // Prefer the saved rate, which leaves the rings' first fill out of both trips and objects.
  if (const auto rate = number_at(counts, "/trips_per_1000"); rate && is_trips) return rate;
  const double objects = requests(counts) + count_at(counts, "/frees");
  return objects == 0 ? std::nullopt : std::optional(1000 * *value / objects);
}

constexpr const char* kColdRatio = "/cold_lines_per_packet";

// Whether to compare cold lines per packet and not in total. The cache model may stop early, so two
// runs can cover different parts of the input.
bool needs_ratio(const Json& before, const Json& now, const BaselineMetric& metric,
                 bool per_object) {
  return std::string_view(metric.key) == "cold_lines" && number_at(before, kColdRatio) &&
         number_at(now, kColdRatio) &&
         (per_object || number_at(before, "/touched_lines") != number_at(now, "/touched_lines"));
}

ZoneChange compare_zone(const Json& before, const Json& now, BaselineChange& change) {
  constexpr double kRounding = 1e-12;  // a change of exactly the most allowed passes
  ZoneChange zone;
  for (const BaselineMetric& metric : kBaselineMetrics) {
    const bool per_packet = needs_ratio(before, now, metric, change.per_object);
    const auto read = [&](const Json& counts) {
      return per_packet ? number_at(counts, kColdRatio) : figure(counts, metric, change.per_object);
    };
    const std::optional<double> old = read(before);
    const std::optional<double> fresh = read(now);
    if (old && fresh) {
      const bool regressed = metric.gates && change.max_regression &&
                             *fresh > *old * (1 + *change.max_regression + kRounding);
      zone.figures.push_back({&metric, *old, *fresh, regressed, per_packet});
      change.has_evidence |= metric.gates && requests(now) != 0;
    } else if ((old || fresh) && metric.gates &&
               std::ranges::count(change.unchecked, &metric) == 0) {
      change.unchecked.push_back(&metric);
    }
  }
  return zone;
}

std::map<std::string, const Json*> by_name(const Json& zones) {
  std::map<std::string, const Json*> named;
  for (const Json& zone : zones) named.emplace(zone.at("name").get<std::string>(), &zone);
  return named;
}

void compare_zones(const ResultRow& before, const ResultRow& now, PolicyChange& policy,
                   BaselineChange& change) {
  if (before.zones == nullptr) {
    policy.zones = {policy.total = compare_zone(*before.total, *now.total, change)};
    const BaselineMetric* const peak = &kBaselineMetrics[2];  // which only a zone has
    if (std::ranges::count(change.unchecked, peak) == 0) change.unchecked.push_back(peak);
    return;
  }
  BaselineChange shown_only{{}, {}, change.per_object};
  policy.total = compare_zone(*before.total, *now.total, shown_only);
  std::map<std::string, const Json*> left = by_name(*before.zones);
  for (const Json& zone : *now.zones) {
    const std::string name = zone.at("name").get<std::string>();
    const auto old = left.extract(name);
    if (old.empty()) {
      change.unmatched.push_back(row_name(policy.policy, policy.cell, name));
      continue;
    }
    policy.zones.push_back(compare_zone(*old.mapped(), zone, change));
    policy.zones.back().zone = name;
  }
  for (const auto& [name, zone] : left)
    change.missing.push_back(row_name(policy.baseline_policy, policy.cell, name));
}

// Zone by zone, since one may have grown by what another lost.
bool differs_in_length(const ResultRow& before, const ResultRow& now) {
  if (before.zones == nullptr) return requests(*before.total) != requests(*now.total);
  const std::map<std::string, const Json*> old = by_name(*before.zones);
  return std::ranges::any_of(by_name(*now.zones), [&](const auto& zone) {
    return old.contains(zone.first) && requests(*old.at(zone.first)) != requests(*zone.second);
  });
}

std::optional<double> time_of(const Side& side, size_t row) {
  for (const Json& timed : value_at(side.result, "/timing/rows")) {
    if (value_at(timed, "/policy") == side.rows[row].policy) return number_at(timed, "/median_ns");
  }
  return std::nullopt;
}

// An option that the baseline's version did not have was at its default.
void compare_assumptions(const Json& baseline, const Json& result, const Texts& varied,
                         BaselineChange& change) {
  const auto add = [&](const std::string& name, const Json& before, const Json& now) {
    if (before != now) change.assumptions.push_back({name, before, now});
  };
  const Json defaults = assumptions(CountedRun());
  for (const auto& item : result.at("assumptions").items()) {
    const std::string& key = item.key();
    if (key == "policy" || std::ranges::count(varied, key) != 0) continue;
    add(key, baseline.at("assumptions").value(key, defaults.value(key, Json())), item.value());
  }
  for (const char* path :
       {"/input/packets", "/input/wire_bytes", "/input/calls", "/recommendation/headroom",
        "/recommendation/seeds", "/scenario/version"}) {
    if (value_at(baseline, path).is_null()) continue;
    const std::string name = path;
    add(name.substr(name.rfind('/') + 1), value_at(baseline, path), value_at(result, path));
  }
}

}  // namespace

std::optional<double> FigureChange::share() const {
  if (now == before) return 0;
  return before == 0 ? std::nullopt : std::optional((now - before) / before);
}

std::string row_name(const std::string& policy, const Json& cell,
                     const std::optional<std::string>& zone) {
  std::string name = policy + (cell.empty() ? "" : " at");
  for (const auto& item : cell.items()) {
    const Json& value = item.value();
    name += " " + item.key() + "=" + (value.is_string() ? value.get<std::string>() : value.dump());
  }
  return zone ? name + ", zone " + *zone : name;
}

BaselineChange change_from(const Json& baseline, const Json& result, const std::string& file,
                           std::optional<double> max_regression) {
  BaselineChange change{file, max_regression};
  const Texts varied = varied_keys(baseline, result);
  const Side before = side_of(baseline, varied);
  const Side now = side_of(result, varied);
  const std::vector<Pair> pairs = pair_rows(before, now, change);
  change.per_object = std::ranges::any_of(pairs, [&](const Pair& pair) {
    return differs_in_length(before.rows[pair.before], now.rows[pair.now]);
  });
  for (const Pair& pair : pairs) {
    PolicyChange policy{pair.now, now.rows[pair.now].policy, before.rows[pair.before].policy,
                        now.cells[pair.now]};
    compare_zones(before.rows[pair.before], now.rows[pair.now], policy, change);
    const std::optional<double> old_ns = time_of(before, pair.before);
    const std::optional<double> new_ns = time_of(now, pair.now);
    if (old_ns && new_ns && value_at(baseline, "/timing/per") == value_at(result, "/timing/per"))
      policy.time = {nullptr, *old_ns, *new_ns};
    change.policies.push_back(std::move(policy));
  }
  compare_assumptions(baseline, result, varied, change);
  return change;
}

}  // namespace zonesim

#include "sim/cli/baseline/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

std::string amount(double value) {
  if (value == std::floor(value) && value >= 0 && value < 1e18)
    return with_commas(static_cast<uint64_t>(value));
  return value < 100 ? fmt::format("{:.4g}", value) : fmt::format("{:.1f}", value);
}

std::string percentage(const FigureChange& figure) {
  const std::optional<double> share = figure.share();
  if (!share) return "from 0";
  return std::abs(*share) < 0.001 ? fmt::format("{:+.1g}%", 100 * *share)
                                  : fmt::format("{:+.1f}%", 100 * *share);
}

std::string title_of(const FigureChange& figure, const BaselineChange& change) {
  if (figure.metric == nullptr) return "ns, measured";
  if (figure.per_packet) return std::string(figure.metric->title) + " per packet";
  const bool is_rate = change.per_object && figure.metric->accumulates;
  return std::string(figure.metric->title) + (is_rate ? " per 1000 objects" : "");
}

std::string some_of(const Texts& names) {
  constexpr size_t kMostNamed = 6;
  std::string text;
  for (size_t i = 0; i < std::min(kMostNamed, names.size()); ++i)
    text += (i == 0 ? "" : "; ") + names[i];
  if (names.size() <= kMostNamed) return text;
  return fmt::format("{}; and {} more", text, with_commas(names.size() - kMostNamed));
}

Texts regressions(const BaselineChange& change) {
  Texts lines;
  for (const PolicyChange& policy : change.policies) {
    for (const ZoneChange& zone : policy.zones) {
      for (const FigureChange& figure : zone.figures) {
        if (!figure.regressed) continue;
        lines.push_back(fmt::format(
            "{}: {} rose from {} to {}{}", row_name(policy.policy, policy.cell, zone.zone),
            title_of(figure, change), amount(figure.before), amount(figure.now),
            figure.share() ? " (" + percentage(figure) + ")" : ""));
      }
    }
  }
  return lines;
}

// The gaps behind which a regression could hide.
Texts blind_spots(const BaselineChange& change) {
  Texts lines;
  if (!change.unmatched.empty())
    lines.push_back("the baseline has no row for " + some_of(change.unmatched));
  if (!change.missing.empty())
    lines.push_back("this run has no row for the baseline's " + some_of(change.missing));
  if (lines.empty() && !change.has_evidence)
    lines.emplace_back("this run has no allocations whose counts the baseline has too");
  return lines;
}

struct Tally {
  size_t same = 0;
  size_t higher = 0;
  size_t lower = 0;
};

// Of the counted figures.
Tally tally_of(const BaselineChange& change) {
  Tally tally;
  for (const PolicyChange& policy : change.policies) {
    for (const ZoneChange& zone : policy.zones) {
      for (const FigureChange& figure : zone.figures) {
        ++(figure.now == figure.before  ? tally.same
           : figure.now > figure.before ? tally.higher
                                        : tally.lower);
      }
    }
  }
  return tally;
}

std::string summary(const BaselineChange& change) {
  const auto [same, higher, lower] = tally_of(change);
  const size_t all = same + higher + lower;
  std::string text =
      fmt::format("Of {} compared with {}, {} rose and {} fell.", plural(all, "count"), change.file,
                  with_commas(higher), with_commas(lower));
  if (all == same) text = fmt::format("All {} are as in {}.", plural(all, "count"), change.file);
  if (all == 0) text = fmt::format("Nothing could be compared with {}.", change.file);
  if (!change.max_regression) return text;
  const std::string most = fmt::format("{:g}%", 100 * *change.max_regression);
  const Texts worse = regressions(change);
  if (!worse.empty()) {
    return fmt::format("Failed: {} {} worse by more than {}. {}", plural(worse.size(), "count"),
                       worse.size() == 1 ? "is" : "are", most, text);
  }
  if (!blind_spots(change).empty()) return "Failed: not everything could be checked. " + text;
  return fmt::format("Passed: no checked count is worse by more than {}. {}", most, text);
}

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.empty()) return "none";
  if (!value.is_array()) return value.dump();
  std::string text;
  for (const Json& element : value) text += (text.empty() ? "" : " ") + text_of(element);
  return text;
}

std::string differences(const BaselineChange& change) {
  Texts parts;
  for (const PolicyChange& policy : change.policies) {
    const std::string part = "policy was " + policy.baseline_policy + ", is " + policy.policy;
    if (policy.policy != policy.baseline_policy && std::ranges::count(parts, part) == 0)
      parts.push_back(part);
  }
  for (const auto& [name, before, now] : change.assumptions)
    parts.push_back(fmt::format("{} was {}, is {}", name, text_of(before), text_of(now)));
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : "; ") + part;
  return text;
}

// What fails the gate comes first, and then the largest changes.
TextTable changes_table(const BaselineChange& change) {
  TextTable table{
      {{"policy", true}, {"zone", true}, {"figure", true}, {"baseline"}, {"now"}, {"change"}}};
  if (change.max_regression) table.columns.push_back({"check", true});
  std::multimap<std::pair<bool, double>, Texts, std::greater<>> lines;
  for (const PolicyChange& policy : change.policies) {
    const auto add = [&](const std::string& zone, const FigureChange& figure) {
      if (figure.now == figure.before) return;
      Texts line = {row_name(policy.policy, policy.cell),
                    zone,
                    title_of(figure, change),
                    amount(figure.before),
                    amount(figure.now),
                    percentage(figure)};
      const bool gates = figure.metric != nullptr && figure.metric->gates;
      if (change.max_regression)
        line.emplace_back(figure.regressed ? "FAILED" : gates ? "ok" : "-");
      lines.insert({{figure.regressed, std::abs(figure.share().value_or(HUGE_VAL))}, line});
    };
    for (const ZoneChange& zone : policy.zones) {
      for (const FigureChange& figure : zone.figures) add(zone.zone.value_or("(all)"), figure);
    }
    if (policy.time) add("(all)", *policy.time);
  }
  for (const auto& [rank, line] : lines) table.rows.push_back(line);
  return table;
}

}  // namespace

std::vector<std::string> gate_failures(const BaselineChange& change) {
  Texts lines;
  if (!change.max_regression) return lines;
  for (const std::string& line : regressions(change)) lines.push_back("regression: " + line);
  for (const std::string& line : blind_spots(change)) lines.push_back("cannot check: " + line);
  return lines;
}

std::vector<std::string> baseline_gaps(const BaselineChange& change) {
  Texts lines = blind_spots(change);
  if (!change.not_run.empty())
    lines.push_back("in the baseline, but not run now: " + some_of(change.not_run));
  Texts titles;
  for (const BaselineMetric* metric : change.unchecked) titles.emplace_back(metric->title);
  if (!titles.empty())
    lines.push_back("unchecked, since the baseline or this run lacks it: " +
                    list_words(titles, "and"));
  return lines;
}

Document baseline_section(const BaselineChange& change) {
  constexpr size_t kMostRows = 20;
  Facts facts{{{"Result", summary(change)}}, true};
  if (const std::string text = differences(change); !text.empty())
    facts.facts.push_back({"Differs", text});
  if (change.per_object) {
    facts.facts.push_back({"Per object",
                           "The two runs asked for different numbers of objects, so rates are "
                           "compared in place of totals. Peaks are compared as they are."});
  }
  for (const std::string& gap : baseline_gaps(change)) facts.facts.push_back({"Left out", gap});
  Document section = {Heading{"Against the baseline"}, facts};
  TextTable table = changes_table(change);
  const size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, kMostRows));
  if (rows != 0) section.emplace_back(table);
  if (rows > kMostRows)
    section.emplace_back(Paragraph{"--json has " + plural(rows - kMostRows, "more change") + "."});
  return section;
}

}  // namespace zonesim

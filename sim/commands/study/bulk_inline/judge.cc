// Turns the bulk-inline figures into findings and a conclusion.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/commands/study/bulk_inline/figures.h"
#include "sim/commands/study/forwarding/timing.h"

namespace zonesim::bulk_inline {
namespace {

using forwarding::gain_percent;
using forwarding::gain_text;
using forwarding::is_gain;

constexpr double kTolerance = 3;    // percentage points, as for a tie
constexpr double kWorthwhile = 10;  // percent of a forwarding loop's throughput

struct Published {
  const char* text;
  double low;  // percent; both are zero for noise
  double high;
};
constexpr std::array<Published, kBulks.size()> kPublished = {
    {{"about 6%", 6, 6}, {"1 to 2%", 1, 2}, {"noise", 0, 0}, {"noise", 0, 0}}};

Finding judge_alone(size_t index, const Linkages& ns) {
  const Published& published = kPublished[index];
  const double gain = gain_percent(ns.shared, ns.inlined);
  const bool gains = is_gain(ns.shared, ns.inlined);
  Finding finding{.measure = fmt::format("inlining's gain at {}", kBulks[index]),
                  .published = published.text,
                  .measured = gain_text(ns.shared, ns.inlined),
                  .outcome = Outcome::fails};
  if (published.high == 0) {
    if (ties(ns.shared, ns.inlined)) finding.outcome = Outcome::holds;
    return finding;
  }
  const bool near = gain >= published.low - kTolerance && gain <= published.high + kTolerance;
  if (near && (gains || published.high < kTolerance)) {
    finding.outcome = Outcome::holds;
  } else if (gains) {
    finding.outcome = Outcome::conditional;
    finding.condition = fmt::format("in direction: it is {:.0f}%", gain);
  }
  return finding;
}

Finding judge_forwarding(const ByBulk& times) {
  std::vector<std::string> gains;
  std::vector<std::string> gaining;
  for (size_t index = 0; index < kBulks.size(); ++index) {
    const Linkages& ns = times[index].bulk;
    gains.push_back(fmt::format("{} at {}", gain_text(ns.shared, ns.inlined), kBulks[index]));
    if (is_gain(ns.shared, ns.inlined)) gaining.push_back(std::to_string(kBulks[index]));
  }
  Finding finding{.measure = "inlining's gain while forwarding",
                  .published = "not measured",
                  .measured = list_words(gains, "and"),
                  .outcome = gaining.empty() ? Outcome::fails : Outcome::holds};
  if (!gaining.empty() && gaining.size() < kBulks.size()) {
    finding.outcome = Outcome::conditional;
    finding.condition = "for bulks of " + list_words(gaining, "and");
  }
  return finding;
}

// What one change gains, over the bulk sizes.
struct Change {
  std::string range;
  bool worthwhile;
};

// `pick` gives the times before and after it.
Change change(const ByBulk& times, std::pair<Estimate, Estimate> (*pick)(const Times&)) {
  std::vector<double> gains;
  bool worthwhile = false;
  for (const Times& one : times) {
    const auto [before, after] = pick(one);
    gains.push_back(gain_percent(before, after));
    worthwhile |= is_gain(before, after) && gains.back() >= kWorthwhile;
  }
  return {fmt::format("{:+.0f}% to {:+.0f}%", std::ranges::min(gains), std::ranges::max(gains)),
          worthwhile};
}

}  // namespace

std::string judging_rules() {
  return fmt::format(
      "The claim is judged on bulk calls. A published gain holds if ours is within {0} points of "
      "it and, where it is over {0}%, no tie; any other gain holds in direction only. Noise holds "
      "if the times tie. The conclusion calls a gain worthwhile from {1}% of forwarding "
      "throughput.",
      kTolerance, kWorthwhile);
}

std::vector<Finding> judge(const Figures& figures) {
  std::vector<Finding> findings;
  findings.reserve(kBulks.size() + 1);
  for (size_t index = 0; index < kBulks.size(); ++index) {
    findings.push_back(judge_alone(index, figures.alone[index].bulk));
  }
  findings.push_back(judge_forwarding(figures.forwarding));
  return findings;
}

std::string conclude(const Figures& figures) {
  const auto to_bulk = [](const Times& ns) { return std::pair(ns.single.shared, ns.bulk.shared); };
  const auto inline_single = [](const Times& ns) {
    return std::pair(ns.single.shared, ns.single.inlined);
  };
  const auto inline_bulk = [](const Times& ns) {
    return std::pair(ns.bulk.shared, ns.bulk.inlined);
  };
  const Change single = change(figures.forwarding, inline_single);
  const Change bulk = change(figures.forwarding, inline_bulk);
  const char* advice =
      "Neither gain from inlining is shown to be worthwhile in this loop, and with the C ABI the "
      "library can be updated without rebuilding the program.";
  if (bulk.worthwhile) {
    advice =
        "The inline C++ interface is worthwhile in this loop, even with bulk calls for its "
        "buffers; its items are single calls throughout.";
  } else if (single.worthwhile) {
    advice =
        "The inline C++ interface is worthwhile for single calls; with bulk calls the C ABI will "
        "do, and lets the library be updated without rebuilding the program.";
  }
  return fmt::format(
      "Through the C ABI, bulk calls gain {} over single ones alone, and {} while forwarding. "
      "Inlining single calls gains {} alone and {} while forwarding; inlining bulk calls, {} and "
      "{}. {}",
      change(figures.alone, to_bulk).range, change(figures.forwarding, to_bulk).range,
      change(figures.alone, inline_single).range, single.range,
      change(figures.alone, inline_bulk).range, bulk.range, advice);
}

}  // namespace zonesim::bulk_inline

// Turns the bulk-inline figures into findings, a verdict and a conclusion.
#include <fmt/core.h>

#include <algorithm>

#include "sim/commands/study/bulk_inline/bulk_inline.h"
#include "sim/commands/study/shared/gain.h"

namespace zonesim::bulk_inline {
namespace {

constexpr double kTolerance = 3;    // percentage points
constexpr double kWorthwhile = 10;  // percent of a forwarding loop's throughput

struct Published {
  const char* text;
  double low;  // percent; both are zero for noise
  double high;
};
constexpr std::array<Published, kBulks.size()> kPublished = {
    {{"about 6%", 6, 6}, {"1 to 2%", 1, 2}, {"noise", 0, 0}, {"noise", 0, 0}}};

Finding judge_alone(size_t index, const TimeRatio& ratio) {
  const Published& published = kPublished[index];
  const ThroughputGain gain = gain_of(ratio);
  const bool gains = ratio.outcome == Difference::faster;
  Finding finding{.measure = fmt::format("inlining's gain at {}", kBulks[index]),
                  .published = published.text,
                  .measured = gain_text(ratio)};
  if (!ratio.is_sure) return finding;
  if (published.high == 0) {
    if (ratio.outcome != Difference::inconclusive)
      finding.outcome = holds_if(ratio.outcome == Difference::same);
  } else if (gain.low >= published.low - kTolerance && gain.high <= published.high + kTolerance) {
    finding.outcome = Outcome::holds;
  } else if (gains) {
    finding.outcome = Outcome::conditional;
    finding.condition = fmt::format("in direction: it is {:.0f}%", gain.value);
  } else if (gain.high < published.low) {
    finding.outcome = Outcome::fails;
  }
  return finding;
}

Finding judge_forwarding(const ByBulk& times) {
  std::vector<TriedCase> cases;
  for (size_t index = 0; index < kBulks.size(); ++index) {
    const TimeRatio& ratio = times[index].bulk.inlining;
    const bool is_open = ratio.outcome == Difference::inconclusive;
    cases.push_back(
        {std::to_string(kBulks[index]),
         is_open ? Outcome::inconclusive : holds_if(ratio.outcome == Difference::faster),
         gain_text(ratio)});
  }
  return judge_cases({"Does inlining gain in a forwarding loop?",
                      "not measured; a microbenchmark is not a workload, it was objected"},
                     "for bulks of", cases);
}

// Each picks one change's ratio.
TimeRatio inline_single(const Times& times) { return times.single.inlining; }
TimeRatio inline_bulk(const Times& times) { return times.bulk.inlining; }
TimeRatio to_bulk(const Times& times) { return times.bulking; }
using Change = TimeRatio (*)(const Times&);

std::string effect(const ByBulk& times, Change change) {
  std::array<TimeRatio, kBulks.size()> ratios;
  std::ranges::transform(times, ratios.begin(), change);
  return effect_in_words(ratios);
}

bool is_worthwhile(const ByBulk& times, Change change) {
  return std::ranges::any_of(times, [&](const Times& one) {
    return change(one).is_sure && gain_of(change(one)).low >= kWorthwhile;
  });
}

const char* advice(const ByBulk& forwarding) {
  if (is_worthwhile(forwarding, inline_bulk)) {
    return "The inline C++ interface is worthwhile in this loop, even with bulk calls for its "
           "buffers; its items are single calls throughout.";
  }
  if (is_worthwhile(forwarding, inline_single)) {
    return "The inline C++ interface is worthwhile for single calls. With bulk calls that is not "
           "shown, and the C ABI lets the library be updated without rebuilding the program.";
  }
  return "Neither gain from inlining is shown to be worthwhile in this loop, and with the C ABI "
         "the library can be updated without rebuilding the program.";
}

}  // namespace

std::string judging_rules() {
  return fmt::format(
      "The claim is judged on bulk calls alone. A published gain holds if our whole interval is "
      "within {} points of it; any other gain holds in direction only. Noise holds if the times "
      "are the same. A gain is called worthwhile if it is surely {}% of forwarding throughput or "
      "more.",
      kTolerance, kWorthwhile);
}

std::vector<Finding> judge(const Figures& figures) {
  std::vector<Finding> findings;
  findings.reserve(kBulks.size() + 1);
  for (size_t index = 0; index < kBulks.size(); ++index) {
    findings.push_back(judge_alone(index, figures.alone[index].bulk.inlining));
  }
  findings.push_back(judge_forwarding(figures.forwarding));
  return findings;
}

std::string verdict(const Figures& figures) {
  return fmt::format(
      "Over bulks of {} to {}, inlining a bulk call {}; the published gains were {} at {}, {} at "
      "{} and none above. In a "
      "forwarding loop, which the thread did not measure, inlining every call {}.",
      kBulks.front(), kBulks.back(), effect(figures.alone, inline_bulk), kPublished[0].text,
      kBulks[0], kPublished[1].text, kBulks[1], effect(figures.forwarding, inline_bulk));
}

std::string conclude(const Figures& figures) {
  return fmt::format(
      "Through the C ABI, moving from single calls to bulks {} alone; while forwarding it {}. "
      "Inlining single calls {} alone; while forwarding it {}. {}",
      effect(figures.alone, to_bulk), effect(figures.forwarding, to_bulk),
      effect(figures.alone, inline_single), effect(figures.forwarding, inline_single),
      advice(figures.forwarding));
}

}  // namespace zonesim::bulk_inline

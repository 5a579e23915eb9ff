// Turns the aligned-heap figures into findings, a verdict and a conclusion.
#include <fmt/format.h>

#include <algorithm>

#include "sim/base/units.h"
#include "sim/commands/study/aligned_heap/aligned_heap.h"

namespace zonesim::aligned_heap {
namespace {

constexpr double kOwnCore = 0.95;  // the share of a core below which clocks are spoilt

double per_attempt(const TunnelRun& run) { return run.progress.back().per_attempt(); }

double growth(const Figures& figures, Step step) {
  double dearest = 0;
  for (const Scale& scale : std::span(figures.scales).subspan(1))
    dearest = std::max(dearest, scale.costs[kZone].clocks[step].median);
  return dearest / figures.scales.front().costs[kZone].clocks[step].median;
}

// Against the best search, at the largest size.
std::string speed_up(const Figures& figures, Step step) {
  const auto over_zone = [&](Subject subject) {
    return figures.scales.back().costs[subject].over_zone[step];
  };
  const TimeRatio best = std::ranges::min(
      {over_zone(kOriginal), over_zone(kRoundUp), over_zone(kPadded)}, {}, &TimeRatio::value);
  if (best.outcome == Difference::same) return "the same";
  if (best.outcome == Difference::inconclusive) return "inconclusive";
  return fmt::format("{1:.{0}f}x ({2:.{0}f} to {3:.{0}f})", best.high - best.low < 0.2 ? 2 : 1,
                     best.value, best.low, best.high);
}

std::string blocks(const TunnelRun& run) {
  return fmt::format("{:.{}f}", per_attempt(run), per_attempt(run) < 10 ? 2 : 0);
}

}  // namespace

std::vector<Finding> judge(const Figures& figures) {
  std::vector<TriedCase> crawls, direct, cheap;
  for (size_t mix = 0; mix < kRecords.size(); ++mix) {
    const double original = per_attempt(figures.runs[mix][kOriginal]);
    const TunnelRun& padded = figures.runs[mix][kPadded];
    const std::string name = fmt::format("{} records", kRecords[mix].name);
    crawls.push_back({name, holds_if(original > kCrawling), fmt::format("{:.2f}", original)});
    direct.push_back({name, holds_if(!padded.stopped && per_attempt(padded) < kDirect),
                      fmt::format("{:.2f}", per_attempt(padded))});
    const bool is_spoilt = padded.alloc_clocks > kMostClocks && figures.core_share < kOwnCore;
    cheap.push_back(
        {name, is_spoilt ? Outcome::inconclusive : holds_if(padded.alloc_clocks <= kMostClocks),
         fmt::format("{:.0f}", padded.alloc_clocks)});
  }
  const size_t calls = figures.defeat_lasting.size();
  return {judge_cases({"the original search's blocks per attempt", "over 100"}, "with", crawls),
          judge_cases({"the padded search's blocks per attempt", "1.00"}, "with", direct),
          {"round-up is not enough",
           "it fails once a bin fills with misaligned blocks; no test vector was given",
           (calls == 0 ? "no sequence found" : "a sequence of " + plural(calls, "call")) +
               " that fills a bin when repeated",
           holds_if(calls != 0)},
          judge_cases({"Does the padded search take a normal number of clocks?",
                       "276 an allocation, on other hardware"},
                      "with", cheap)};
}

std::string verdict(const Figures& figures) {
  const auto& [small, large] = figures.runs;
  return fmt::format(
      "With records too large to fill the gaps, the original search considers {} blocks an "
      "attempt, round-up {} and the padded search {}; the published figures were over 100 before "
      "padding and 1.00 after. With small records the original search considers {}.",
      blocks(large[kOriginal]), blocks(large[kRoundUp]), blocks(large[kPadded]),
      blocks(small[kOriginal]));
}

std::string conclude(const Figures& figures) {
  return fmt::format(
      "A zone has no search to defeat. On the vectors alone, its speed against the best "
      "search's is {} when allocating, {} if each is also written, and {} when freeing. "
      "From {} to {} tunnels, its own cost changes by a factor of about {:.1f} at most.",
      speed_up(figures, kAllocate), speed_up(figures, kAllocateAndWrite), speed_up(figures, kFree),
      with_commas(figures.scales.front().tunnels), with_commas(figures.scales.back().tunnels),
      std::max({growth(figures, kAllocate), growth(figures, kAllocateAndWrite),
                growth(figures, kFree)}));
}

std::vector<std::string> warnings(const Figures& figures) {
  if (figures.core_share >= kOwnCore) return {};
  return {fmt::format("the study had only {:.0f}% of its core, so its clocks are too high",
                      100 * figures.core_share)};
}

}  // namespace zonesim::aligned_heap

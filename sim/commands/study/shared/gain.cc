#include "sim/commands/study/shared/gain.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

std::string phrase(Difference outcome, const std::vector<double>& sizes) {
  const std::string percent = range_text(sizes, std::ranges::min(sizes) < 1 ? 1 : 0) + "%";
  if (outcome == Difference::faster) return "gains " + percent;
  if (outcome == Difference::slower) return "loses " + percent;
  return outcome == Difference::same ? "makes no difference" : "gives an inconclusive result";
}

}  // namespace

ThroughputGain gain_of(const TimeRatio& ratio) {
  const auto percent = [](double time) { return 100 * (1 / time - 1); };
  return {percent(ratio.value), percent(ratio.high), percent(ratio.low)};
}

std::string gain_text(const TimeRatio& ratio) {
  const ThroughputGain gain = gain_of(ratio);
  if (!ratio.is_sure) return fmt::format("{:+.0f}% (inconclusive)", gain.value);
  const char* const remark = ratio.outcome == Difference::same           ? ": the same"
                             : ratio.outcome == Difference::inconclusive ? ": inconclusive"
                                                                         : "";
  return fmt::format("{1:+.{0}f}% ({2:+.{0}f} to {3:+.{0}f}{4})", gain.high - gain.low < 10 ? 1 : 0,
                     gain.value, gain.low, gain.high, remark);
}

std::string effect_in_words(std::span<const TimeRatio> ratios) {
  std::vector<std::string> parts;
  for (const Difference outcome :
       {Difference::faster, Difference::slower, Difference::same, Difference::inconclusive}) {
    std::vector<double> sizes;
    for (const TimeRatio& ratio : ratios) {
      if (ratio.outcome == outcome) sizes.push_back(std::abs(gain_of(ratio).value));
    }
    if (sizes.empty()) continue;
    if (sizes.size() == ratios.size()) return phrase(outcome, sizes);
    parts.push_back(fmt::format("{} in {}", phrase(outcome, sizes), plural(sizes.size(), "case")));
  }
  return list_words(parts, "and");
}

BarChart::Bar gain_bar(std::string label, const TimeRatio& ratio) {
  const ThroughputGain gain = gain_of(ratio);
  return {std::move(label), gain.value, gain.low, gain.high};
}

void add_interval(Row& row, const std::array<std::string, 3>& keys, std::string title,
                  const Estimate& estimate, int decimals) {
  row.push_back(Figure(keys[0], std::move(title), estimate.median)
                    .worded(fmt::format("{1:.{0}f} ({2:.{0}f} to {3:.{0}f})", decimals,
                                        estimate.median, estimate.low, estimate.high)));
  append(row, {{keys[1], estimate.low}, {keys[2], estimate.high}});
}

void add_gain(Row& row, std::string title, const std::optional<TimeRatio>& ratio) {
  const TimeRatio known = ratio.value_or(TimeRatio());
  const auto [gain, low, high] = gain_of(known);
  const bool differs = known.outcome == Difference::faster || known.outcome == Difference::slower;
  Row figures;
  add_interval(figures, {"gain_percent", "gain_low_percent", "gain_high_percent"}, std::move(title),
               {gain, low, high}, 1);
  append(figures,
         {{"outcome", "outcome", name_of(known.outcome)}, {"tie", differs ? "no" : "yes"}});
  for (Figure& figure : figures) row.push_back(ratio ? figure : Figure(figure.key, Value()));
}

void describe_sampling(const PairedSamples& samples, size_t rows, const SamplingPlan& plan,
                       StudyResult& result) {
  using Seconds = std::chrono::duration<double>;
  size_t rounds = 0;
  size_t open = 0;
  bool are_sure = true;
  for (size_t row = 0; row < rows; ++row) {
    const TimeRatio ratio = samples.ratio(row);
    rounds = std::max(rounds, samples.rounds(row));
    open += ratio.outcome == Difference::inconclusive;
    are_sure &= ratio.is_sure;
  }
  result.setup.push_back(fmt::format(
      "Rows that are compared were sampled back to back, in up to {} over {:.1f} s, with their "
      "items somewhere else in memory each round. A gain is the median over the rounds. {} They "
      "do not cover where this build put its code. Two times are the same if they are surely "
      "within {:g}%, and inconclusive if the interval is too wide to say; either is a tie.",
      plural(rounds, "round"), Seconds(samples.elapsed()).count(),
      are_sure ? fmt::format("The gains' intervals all hold at once with {:.0f}% confidence.",
                             100 * kPairedConfidence)
               : "With so few rounds, their intervals are only the range of what was seen.",
      100 * plan.precision));
  if (open == 0) return;
  // A guess from a few rounds, or of hours, is no help.
  const Seconds needed = samples.time_to_settle().value_or(plan.max_time);
  const std::string longer =
      are_sure && needed < std::chrono::hours(1)
          ? fmt::format("a --max-time of {:.0f}s or more", std::ceil(needed.count()))
          : "a longer --max-time";
  result.warnings.push_back(
      fmt::format("{} of {} comparisons are inconclusive. An idle machine, or {}, may settle them.",
                  open, rows - rows / plan.group, longer));
}

}  // namespace zonesim

// A paired ratio of times, told as the throughput that a change gains.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "sim/commands/study/shared/study.h"
#include "sim/engine/timed/paired.h"

namespace zonesim {

// In percent.
struct ThroughputGain {
  double value;
  double low;
  double high;
};

// Here and below, a ratio is the time after the change over the time before it.
ThroughputGain gain_of(const TimeRatio& ratio);

// "+4.0% (+3.1 to +4.8)", and "the same" or "inconclusive" if it is.
std::string gain_text(const TimeRatio& ratio);

// What a change does in one case or several: "gains 3 to 5%", or "loses 8% in 1 case and makes no
// difference in 2 cases".
std::string effect_in_words(std::span<const TimeRatio> ratios);

BarChart::Bar gain_bar(std::string label, const TimeRatio& ratio);

// The keys are those of the median and its two bounds. A report shows the three in one column.
void add_interval(Row& row, const std::array<std::string, 3>& keys, std::string title,
                  const Estimate& estimate, int decimals);
// The gain with its interval, the outcome and `tie`. All are null without a ratio.
void add_gain(Row& row, std::string title, const std::optional<TimeRatio>& ratio);

// Adds the method to the set-up, and a warning if some ratios are inconclusive. Each of the `rows`
// is compared with the first of its plan.group.
void describe_sampling(const PairedSamples& samples, size_t rows, const SamplingPlan& plan,
                       StudyResult& result);

}  // namespace zonesim

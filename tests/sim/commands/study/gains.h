// Made-up ratios, and the options of a study that only has to run.
#pragma once

#include "sim/commands/study/shared/study.h"

namespace zonesim {

// In percent of throughput, judged as at a precision of 2%.
inline TimeRatio gain_between(double low, double high) {
  const auto time = [](double gain) { return 100 / (100 + gain); };
  const Difference outcome = low >= -2 && high <= 2 ? Difference::same
                             : low > 1              ? Difference::faster
                             : high < -1            ? Difference::slower
                                                    : Difference::inconclusive;
  return {time((low + high) / 2), time(high), time(low), outcome};
}

inline TimeRatio gain_near(double gain) { return gain_between(gain - 0.5, gain + 0.5); }

inline double number_at(const Row& row, std::string_view key) {
  return figure_at(row, key).value.number().value();
}

inline StudyOptions briefest_study() { return {.quick = true, .sampling = {.max_time = {}}}; }

}  // namespace zonesim

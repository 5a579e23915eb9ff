// From figures to findings.
#pragma once

#include <string>
#include <vector>

#include "sim/commands/study/aligned_heap/figures.h"
#include "sim/commands/study/result/result.h"

namespace zonesim::aligned_heap {

inline constexpr double kCrawling = 100;  // blocks per attempt, above which a search crawls
inline constexpr double kDirect = 1.005;  // and below which they print as 1.00
inline constexpr double kMostClocks = 300;

// In order: the original search crawls, the padded one does not, round-up can be defeated, and
// whether the padded search's clocks are normal.
std::vector<Finding> judge(const Figures& figures);

std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

// Warns if another program shared the core, since the time-stamp counter counts that time too.
std::vector<std::string> warnings(const Figures& figures);

}  // namespace zonesim::aligned_heap

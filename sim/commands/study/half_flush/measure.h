// Runs the two DPDK rules and `adaptive` on the counted engine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/commands/study/half_flush/figures.h"
#include "sim/commands/study/result/result.h"

namespace zonesim::half_flush {

inline constexpr uint32_t kPatternBulk = 32;

// Calls on one CPU, each a bulk of kPatternBulk: true allocates, false frees.
using Pattern = std::vector<bool>;

// Allocates `depth` objects, frees them all, and so on.
Pattern sawtooth(uint32_t depth, uint64_t calls);
// Allocates or frees with equal chance, unless nothing is live.
Pattern random_walk(uint64_t calls);

Traffic measure_pattern(std::string name, const Pattern& pattern);

Figures measure(const StudyOptions& options);

}  // namespace zonesim::half_flush

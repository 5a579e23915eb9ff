// From the half-flush study's figures to its outcomes.
#pragma once

#include <string>
#include <vector>

#include "sim/commands/study/half_flush/figures.h"
#include "sim/commands/study/result/result.h"

namespace zonesim::half_flush {

inline constexpr double kPublishedGain = 48.0 / 20;
inline constexpr double kPublishedLoss = 2;
inline constexpr double kEnoughShare = 0.75;  // of a published factor, to count as reproduced
inline constexpr double kCliffStep = 1.5;     // in trips, from one size to the next below

// How many times fewer objects the half rule moves than the old.
double gain(const RuleCounts& rules);
// How many times as many trips it makes.
double loss(const RuleCounts& rules);

// The gain, the pipeline's loss and the cliff, in that order.
std::vector<Finding> judge(const Figures& figures);

std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

}  // namespace zonesim::half_flush

// Turns the one-slot figures into findings and a conclusion.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/text.h"
#include "sim/commands/study/forwarding/timing.h"
#include "sim/commands/study/one_slot/figures.h"

namespace zonesim::one_slot {
namespace {

using forwarding::gain_percent;
using forwarding::is_gain;

constexpr double kPublishedAvoided = 2;
constexpr double kAvoidedTolerance = 0.05;
constexpr double kPublishedGain = 100 * (21.0 / 17 - 1);
constexpr double kLeastGain = kPublishedGain / 2;
constexpr size_t kWarmFew = 8;

Outcome holds_if(bool holds) { return holds ? Outcome::holds : Outcome::fails; }

// What a slot does to a policy, over all the cases.
std::string effect(const Figures& figures, size_t policy, size_t slot) {
  std::vector<double> gains;
  size_t faster = 0;
  size_t slower = 0;
  for (const Case& one : figures.cases) {
    const auto& ns = one.ns[policy];
    gains.push_back(gain_percent(ns[kNoSlot], ns[slot]));
    faster += is_gain(ns[kNoSlot], ns[slot]);
    slower += is_gain(ns[slot], ns[kNoSlot]);
  }
  return fmt::format("{:+.0f}% to {:+.0f}% (faster in {} of {} cases, slower in {})",
                     std::ranges::min(gains), std::ranges::max(gains), faster, gains.size(),
                     slower);
}

Finding judge_throughput(const Figures& figures) {
  std::vector<std::string> supporting;
  for (const Case& one : figures.cases) {
    const Estimate& before = one.ns[kUma2008][kNoSlot];
    const Estimate& after = one.ns[kUma2008][kGlobalSlot];
    if (is_gain(before, after) && gain_percent(before, after) >= kLeastGain) {
      supporting.push_back(case_name(one));
    }
  }
  Finding finding{.measure = "the global slot raises throughput",
                  .published = fmt::format("17 to 21 MB/s, {:+.0f}%", kPublishedGain),
                  .measured = effect(figures, kUma2008, kGlobalSlot),
                  .outcome = holds_if(!supporting.empty())};
  if (!supporting.empty() && supporting.size() < figures.cases.size()) {
    finding.outcome = Outcome::conditional;
    finding.condition = "for " + list_words(supporting, "and");
  }
  return finding;
}

}  // namespace

std::string case_name(const Case& one) {
  return fmt::format("{} packets on {}", one.packets, one.cores == 1 ? "one core" : "two cores");
}

std::string judging_rules() {
  return fmt::format(
      "The claim is judged on uma-2008. The saving holds within {} of {} allocations a packet. The "
      "gain holds in each case where it is no tie and at least {:.0f}%, half the published one. A "
      "cache cycles if it hands out more than {} distinct items while one is live at a time.",
      kAvoidedTolerance, kPublishedAvoided, kLeastGain, kWarmFew);
}

std::vector<Finding> judge(const Figures& figures) {
  const Counts& before = figures.one_core[kUma2008][kNoSlot];
  const Counts& after = figures.one_core[kUma2008][kGlobalSlot];
  return {
      {.measure = "the slot avoids half the allocations",
       .published = "2 of 4 a packet",
       .measured = fmt::format("{:.2f} of {:.2f} a packet", after.avoided, after.allocations),
       .outcome = holds_if(std::abs(after.avoided - kPublishedAvoided) <= kAvoidedTolerance)},
      judge_throughput(figures),
      {.measure = "UMA in 2008 cycled through its items",
       .published = "asked by Watson",
       .measured = fmt::format("{} distinct items; {} with the slot", before.items, after.items),
       .outcome = holds_if(before.items > kWarmFew)}};
}

std::string conclude(const Figures& figures) {
  const auto& counts = figures.one_core;
  return fmt::format(
      "Without a slot, the distinct items touched number {} under uma-2008, {} under uma and {} "
      "under adaptive. On uma-2008 the global slot changes throughput by {}, and a per-CPU slot by "
      "{}. On adaptive, the policy that Zone has, the global slot changes it by {}, and a per-CPU "
      "slot by {}.",
      counts[kUma2008][kNoSlot].items, counts[kUma][kNoSlot].items,
      counts[kAdaptive][kNoSlot].items, effect(figures, kUma2008, kGlobalSlot),
      effect(figures, kUma2008, kCpuSlot), effect(figures, kAdaptive, kGlobalSlot),
      effect(figures, kAdaptive, kCpuSlot));
}

}  // namespace zonesim::one_slot

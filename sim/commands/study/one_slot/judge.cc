// Turns the one-slot figures into findings, a verdict and a conclusion.
#include <fmt/core.h>

#include <cmath>

#include "sim/commands/study/one_slot/one_slot.h"
#include "sim/commands/study/shared/gain.h"

namespace zonesim::one_slot {
namespace {

constexpr double kPublishedAvoided = 2;
constexpr double kAvoidedTolerance = 0.05;
constexpr double kLeastGain = kPublishedGain / 2;
constexpr size_t kWarmFew = 8;

// What a slot does to a policy, over the sizes of packet.
std::string effect(const Figures& figures, size_t policy, size_t slot, const char* subject) {
  std::vector<TimeRatio> one_core;
  std::vector<TimeRatio> two_cores;
  for (const Case& one : figures.cases)
    (one.cores == 1 ? one_core : two_cores).push_back(one.ratios[policy][slot]);
  const std::string first = effect_in_words(one_core);
  if (two_cores.empty()) return fmt::format("{} {} on one core", subject, first);
  const std::string second = effect_in_words(two_cores);
  if (first == second) return fmt::format("{} {} on one core and on two", subject, first);
  return fmt::format("{} {} on one core, and {} on two", subject, first, second);
}

Finding judge_throughput(const Figures& figures) {
  std::vector<TriedCase> cases;
  for (const Case& one : figures.cases) {
    const TimeRatio& ratio = one.ratios[kUma2008][kGlobalSlot];
    const ThroughputGain gain = gain_of(ratio);
    const bool is_clear = ratio.is_sure && (gain.low >= kLeastGain || gain.high < kLeastGain);
    cases.push_back({case_name(one),
                     is_clear ? holds_if(gain.low >= kLeastGain) : Outcome::inconclusive,
                     gain_text(ratio)});
  }
  return judge_cases(
      {"the global slot raises throughput", fmt::format("17 to 21 MB/s, {:+.0f}%", kPublishedGain)},
      "for", cases);
}

}  // namespace

std::string case_name(const Case& one) {
  return fmt::format("{} packets on {}", one.packets, one.cores == 1 ? "one core" : "two cores");
}

std::string judging_rules() {
  return fmt::format(
      "The claim is judged on uma-2008. The saving holds within {} of {} allocations a packet. The "
      "gain holds in each case where its whole interval is over {:.0f}%, half the published one, "
      "and fails where all of it is under. A cache cycles if it hands out more than {} distinct "
      "items while one is live at a time.",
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
      {.measure = "Did UMA in 2008 cycle through its items?",
       .published = "Watson asked; the thread has no figure",
       .measured = fmt::format("{} distinct items; {} with the slot", before.items, after.items),
       .outcome = holds_if(before.items > kWarmFew)}};
}

std::string verdict(const Figures& figures) {
  const Counts& after = figures.one_core[kUma2008][kGlobalSlot];
  return fmt::format(
      "In forwarding throughput, {}; the published gain was {:.0f}%. It avoids {:.1f} of a "
      "packet's {:.0f} allocations, against a published {:.0f}.",
      effect(figures, kUma2008, kGlobalSlot, "the global slot"), kPublishedGain, after.avoided,
      after.allocations, kPublishedAvoided);
}

std::string conclude(const Figures& figures) {
  const auto& counts = figures.one_core;
  return fmt::format(
      "Without a slot, the distinct items touched number {} under uma-2008, {} under uma and {} "
      "under adaptive. Under uma-2008, {}. Under adaptive, the policy that Zone has, {}; {}.",
      counts[kUma2008][kNoSlot].items, counts[kUma][kNoSlot].items,
      counts[kAdaptive][kNoSlot].items, effect(figures, kUma2008, kCpuSlot, "a per-CPU slot"),
      effect(figures, kAdaptive, kGlobalSlot, "the global slot"),
      effect(figures, kAdaptive, kCpuSlot, "a per-CPU slot"));
}

}  // namespace zonesim::one_slot

// Turns the half-flush figures into findings, a verdict and a conclusion.
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include "sim/commands/study/half_flush/half_flush.h"

namespace zonesim::half_flush {
namespace {

// A count of zero is taken as one, so that every factor is finite.
double factor(uint64_t count, uint64_t base) {
  return static_cast<double>(std::max<uint64_t>(count, 1)) /
         static_cast<double>(std::max<uint64_t>(base, 1));
}

uint64_t moved(const Counts& counts) { return counts.objects_moved - counts.fill_objects_moved; }

Finding judge_if_tried(Finding finding, const std::string& lead, std::span<const TriedCase> cases) {
  if (cases.empty()) finding.measured = "too few trips to tell";
  return judge_cases(std::move(finding), lead, cases);
}

std::vector<Traffic> judged(const Figures& figures, Shape shape) {
  std::vector<Traffic> chosen;
  for (const Traffic& traffic : figures.traffic) {
    if (traffic.shape == shape && is_heavy_enough(traffic.equal_capacity, figures.enough_trips))
      chosen.push_back(traffic);
  }
  return chosen;
}

template <class Factor>
std::string span_over(const std::vector<Traffic>& traffic, RuleCounts Traffic::* basis, Factor of) {
  std::vector<double> values;
  values.reserve(traffic.size());
  for (const Traffic& one : traffic) values.push_back(of(one.*basis));
  return range_text(values);
}

Finding judge_gain(const Figures& figures) {
  const std::vector<Traffic> shaped = judged(figures, Shape::shaped);
  std::vector<TriedCase> cases;
  cases.reserve(shaped.size());
  for (const Traffic& traffic : shaped)
    cases.push_back(
        {traffic.name, holds_if(gain(traffic.equal_capacity) >= kEnoughShare * kPublishedGain)});
  std::string measured;
  if (!shaped.empty()) {
    const RuleCounts& first = shaped.front().equal_capacity;
    measured = fmt::format("1 in {:.1f} to 1 in {:.1f} on {}; {} times fewer over the workloads",
                           first.old_rule.objects_per_object_moved().value_or(0),
                           first.half_rule.objects_per_object_moved().value_or(0),
                           shaped.front().name, span_over(shaped, &Traffic::equal_capacity, gain));
  }
  return judge_if_tried(
      {"fewer objects moved behind shapers",
       fmt::format("1 in 20 to 1 in 48; {:.1f} times fewer", kPublishedGain), measured},
      "on", cases);
}

Finding judge_loss(const Figures& figures) {
  const std::vector<Traffic> pipelined = judged(figures, Shape::pipelined);
  std::vector<TriedCase> cases;
  for (const Traffic& traffic : pipelined) {
    const double enough = kEnoughShare * kPublishedLoss;
    cases.push_back(
        {traffic.name + " at equal capacity", holds_if(loss(traffic.equal_capacity) >= enough)});
    cases.push_back(
        {traffic.name + " at equal size", holds_if(loss(traffic.equal_size) >= enough)});
  }
  return judge_if_tried({"more trips in a pipeline", "twice as many",
                         fmt::format("{} times at equal capacity, {} at equal size",
                                     span_over(pipelined, &Traffic::equal_capacity, loss),
                                     span_over(pipelined, &Traffic::equal_size, loss))},
                        "on", cases);
}

uint64_t half_rule_trips(const SizeCurve& curve, uint32_t size) {
  return std::ranges::find(curve.points, size, &SizeCurve::Point::size)
      ->counts.half_rule.trips_after_fill();
}

// The review spoke of a driver's code path, which is not modelled, and not of trips.
Finding judge_cliff(const Figures& figures) {
  std::vector<TriedCase> cases;
  for (const SizeCurve& curve : figures.curves) {
    const uint64_t below = half_rule_trips(curve, kCliffSize - 1);
    if (curve.rx_refill != kCliffRefill || below < figures.enough_trips) continue;
    const double step = factor(below, half_rule_trips(curve, kCliffSize));
    cases.push_back({std::to_string(curve.tx_free), holds_if(step >= kCliffStep),
                     fmt::format("{:.2f} times the trips at {}", step, kCliffSize - 1)});
  }
  return judge_if_tried(
      {fmt::format("Do trips jump below a size of {}, with refills of {}?", kCliffSize,
                   kCliffRefill),
       "no figure; the review notes that such a driver leaves its fast path there"},
      "with TX frees of", cases);
}

double adaptive_against_better(const RuleCounts& rules) {
  return factor(rules.adaptive.trips_after_fill(),
                std::min(rules.old_rule.trips_after_fill(), rules.half_rule.trips_after_fill()));
}

double adaptive_moved_against_half(const RuleCounts& rules) {
  return factor(moved(rules.adaptive), moved(rules.half_rule));
}

}  // namespace

double gain(const RuleCounts& rules) {
  return factor(moved(rules.old_rule), moved(rules.half_rule));
}

double loss(const RuleCounts& rules) {
  return factor(rules.half_rule.trips_after_fill(), rules.old_rule.trips_after_fill());
}

std::vector<Finding> judge(const Figures& figures) {
  return {judge_gain(figures), judge_loss(figures), judge_cliff(figures)};
}

std::string verdict(const Figures& figures) {
  const std::vector<Traffic> shaped = judged(figures, Shape::shaped);
  const std::vector<Traffic> pipelined = judged(figures, Shape::pipelined);
  const std::string behind_shapers =
      shaped.empty() ? "Behind shapers there were too few trips to judge the half flush"
                     : fmt::format(
                           "Behind shapers the old rule moves {} times as many objects as the half "
                           "flush does at equal capacity",
                           span_over(shaped, &Traffic::equal_capacity, gain));
  const std::string in_pipeline =
      pipelined.empty()
          ? "In a pipeline there were too few trips to tell"
          : fmt::format(
                "In a pipeline the half flush makes {} times the trips, or {} at equal size",
                span_over(pipelined, &Traffic::equal_capacity, loss),
                span_over(pipelined, &Traffic::equal_size, loss));
  return fmt::format("{}; the published factor was {:.1f}. {}; the release notes say twice.",
                     behind_shapers, kPublishedGain, in_pipeline);
}

std::string conclude(const Figures& figures) {
  std::string text;
  for (const auto& [shape, where] :
       {std::pair(Shape::shaped, "Behind shapers"), std::pair(Shape::pipelined, "In a pipeline")}) {
    const std::vector<Traffic> traffic = judged(figures, shape);
    if (traffic.empty()) continue;
    text += fmt::format(
        "{}, dpdk-26.07 makes {} times the old rule's trips if the size stays at {}, and {} times "
        "if it is raised to {}; at that capacity adaptive makes {} times the trips of the better "
        "rule, and moves {} times the objects of dpdk-26.07. ",
        where, span_over(traffic, &Traffic::equal_size, loss), kSize,
        span_over(traffic, &Traffic::equal_capacity, loss), kCapacity,
        span_over(traffic, &Traffic::equal_capacity, adaptive_against_better),
        span_over(traffic, &Traffic::equal_capacity, adaptive_moved_against_half));
  }
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace zonesim::half_flush

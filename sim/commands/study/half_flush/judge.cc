#include "sim/commands/study/half_flush/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/base/text.h"

namespace zonesim::half_flush {
namespace {

using Names = std::vector<std::string>;

// A count of zero is taken as one, so that every factor is finite.
double factor(uint64_t count, uint64_t base) {
  return static_cast<double>(std::max<uint64_t>(count, 1)) /
         static_cast<double>(std::max<uint64_t>(base, 1));
}

uint64_t moved(const Counts& counts) { return counts.objects_moved - counts.fill_objects_moved; }

bool shows_gain(const RuleCounts& rules) { return gain(rules) >= kEnoughShare * kPublishedGain; }

std::string span_of(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  const std::string low = fmt::format("{:.1f}", least);
  const std::string high = fmt::format("{:.1f}", most);
  return low == high ? low : low + " to " + high;
}

// The cases in which one part of the claim was tried.
class Cases {
 public:
  void add(std::string name, bool holds) {
    ++tried_;
    if (holds) holding_.push_back(std::move(name));
  }

  // `lead` goes before the names of the cases that hold, if only some do.
  Finding finding(std::string measure, std::string published, std::string measured,
                  const std::string& lead) const {
    Finding result{std::move(measure), std::move(published), std::move(measured), Outcome::fails};
    if (tried_ == 0) {
      result.measured = "too few trips to tell";
      result.outcome = Outcome::inconclusive;
    }
    if (holding_.empty()) return result;
    result.outcome = holding_.size() == tried_ ? Outcome::holds : Outcome::conditional;
    if (result.outcome == Outcome::conditional)
      result.condition = lead + " " + list_words(holding_, "and");
    return result;
  }

 private:
  size_t tried_ = 0;
  Names holding_;
};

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
  return values.empty() ? "" : span_of(values);
}

Finding judge_gain(const Figures& figures) {
  const std::vector<Traffic> shaped = judged(figures, Shape::shaped);
  Cases cases;
  for (const Traffic& traffic : shaped) cases.add(traffic.name, shows_gain(traffic.equal_capacity));
  std::string measured;
  if (!shaped.empty()) {
    const RuleCounts& first = shaped.front().equal_capacity;
    measured = fmt::format("1 in {:.1f} to 1 in {:.1f} on {}; {} times fewer over the workloads",
                           first.old_rule.objects_per_object_moved().value_or(0),
                           first.half_rule.objects_per_object_moved().value_or(0),
                           shaped.front().name, span_over(shaped, &Traffic::equal_capacity, gain));
  }
  return cases.finding("fewer objects moved behind shapers",
                       fmt::format("1 in 20 to 1 in 48; {:.1f} times fewer", kPublishedGain),
                       measured, "on");
}

Finding judge_loss(const Figures& figures) {
  const std::vector<Traffic> pipelined = judged(figures, Shape::pipelined);
  Cases cases;
  for (const Traffic& traffic : pipelined) {
    const double enough = kEnoughShare * kPublishedLoss;
    cases.add(traffic.name + " at equal capacity", loss(traffic.equal_capacity) >= enough);
    cases.add(traffic.name + " at equal size", loss(traffic.equal_size) >= enough);
  }
  return cases.finding("more trips in a pipeline", "twice as many",
                       fmt::format("{} times at equal capacity, {} at equal size",
                                   span_over(pipelined, &Traffic::equal_capacity, loss),
                                   span_over(pipelined, &Traffic::equal_size, loss)),
                       "on");
}

uint64_t trips_at(const SizeCurve& curve, uint32_t size, Counts RuleCounts::* rule) {
  const auto point = std::ranges::find(curve.points, size, &SizeCurve::Point::size);
  return point == curve.points.end() ? 0 : (point->counts.*rule).trips_after_fill();
}

double step_of(const SizeCurve& curve, Counts RuleCounts::* rule) {
  return factor(trips_at(curve, kCliffSize - 1, rule), trips_at(curve, kCliffSize, rule));
}

Finding judge_cliff(const Figures& figures) {
  Cases cases;
  Names steps;
  for (const SizeCurve& curve : figures.curves) {
    const uint64_t below = trips_at(curve, kCliffSize - 1, &RuleCounts::half_rule);
    if (curve.rx_refill != kCliffRefill || below < figures.enough_trips) continue;
    const double step = step_of(curve, &RuleCounts::half_rule);
    cases.add(std::to_string(curve.tx_free), step >= kCliffStep);
    steps.push_back(fmt::format("{:.2f} with TX frees of {}", step, curve.tx_free));
  }
  // The review spoke of a driver's code path, which is not modelled, and not of trips.
  Finding finding =
      cases.finding(fmt::format("Do trips jump below a size of {}, with refills of {}?", kCliffSize,
                                kCliffRefill),
                    "no figure; the review notes that such a driver leaves its fast path there",
                    fmt::format("trips at {} over those at {}: {}", kCliffSize - 1, kCliffSize,
                                list_words(steps, "and")),
                    "with TX frees of");
  finding.is_claim = false;
  return finding;
}

std::string where_the_gain_is(const Figures& figures) {
  Names gains;
  Names smaller;
  Names none;
  Names light;
  for (const Traffic& traffic : figures.traffic) {
    const RuleCounts& rules = traffic.equal_capacity;
    if (traffic.shape == Shape::pipelined) continue;
    Names& group = !is_heavy_enough(rules, figures.enough_trips) ? light
                   : shows_gain(rules)                           ? gains
                   : gain(rules) > 1                             ? smaller
                                                                 : none;
    group.push_back(traffic.name);
  }
  std::string text;
  for (const auto& [group, lead] :
       {std::pair(&gains, "At equal real capacity the published gain appears on"),
        std::pair(&smaller, "There is a smaller gain on"), std::pair(&none, "There is none on"),
        std::pair(&light, "Both rules seldom miss on")}) {
    if (!group->empty()) text += fmt::format("{} {}. ", lead, list_words(*group, "and"));
  }
  return text;
}

double adaptive_against_better(const RuleCounts& rules) {
  return factor(rules.adaptive.trips_after_fill(),
                std::min(rules.old_rule.trips_after_fill(), rules.half_rule.trips_after_fill()));
}

double adaptive_moved_against_half(const RuleCounts& rules) {
  return factor(moved(rules.adaptive), moved(rules.half_rule));
}

// Whether the step is the half rule's own, and how adaptive fares in such small caches.
std::string around_the_cliff(const Figures& figures) {
  std::vector<double> half_steps;
  std::vector<double> old_steps;
  std::vector<double> adaptive;
  for (const SizeCurve& curve : figures.curves) {
    if (curve.rx_refill != kCliffRefill) continue;
    half_steps.push_back(step_of(curve, &RuleCounts::half_rule));
    old_steps.push_back(step_of(curve, &RuleCounts::old_rule));
    for (const auto& [size, counts] : curve.points) {
      if (size > kCliffSize) continue;
      adaptive.push_back(
          factor(counts.adaptive.trips_after_fill(), counts.half_rule.trips_after_fill()));
    }
  }
  if (adaptive.empty()) return "";
  return fmt::format(
      "With refills of {}, lowering the size from {} to {} multiplies the trips of dpdk-26.07 by "
      "{}, and the old rule's by {}; at sizes up to {}, adaptive makes {} times the trips of "
      "dpdk-26.07. ",
      kCliffRefill, kCliffSize, kCliffSize - 1, span_of(half_steps), span_of(old_steps), kCliffSize,
      span_of(adaptive));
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
  std::string text = where_the_gain_is(figures);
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
  text += around_the_cliff(figures);
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace zonesim::half_flush

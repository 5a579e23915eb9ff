#include "sim/commands/compare/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/base/units.h"

namespace zonesim {
namespace {

// Trips per 1000 objects, by real capacity.
using Curve = std::map<uint32_t, double>;

LineChart::Series series_of(const std::string& name, const Curve& curve, bool dashed) {
  LineChart::Series series{name, {}, dashed};
  for (const auto& [capacity, trips] : curve) {
    series.points.push_back({static_cast<double>(capacity), trips});
  }
  return series;
}

// The bound to draw. It is taken at the capacities of one policy: of those with the most points,
// the one with the largest capacities.
Curve bound_curve(const CapacityCurves& curves) {
  Curve bound;
  for (size_t i = 0; i < curves.results.front().size(); ++i) {
    Curve own;
    for (const auto& results : curves.results) {
      const Counts total = results[i].total();
      const uint64_t objects = total.allocs - total.fill_allocs + total.frees - total.fill_frees;
      if (!total.bound_trips_after_fill || objects == 0) continue;
      own[results[i].policy.capacity] = 1000.0 *
                                        static_cast<double>(*total.bound_trips_after_fill) /
                                        static_cast<double>(objects);
    }
    const auto rank = [](const Curve& curve) {
      return std::pair(curve.size(), curve.empty() ? 0 : curve.begin()->first);
    };
    if (rank(own) > rank(bound)) bound = own;
  }
  return bound;
}

}  // namespace

LineChart capacity_chart(const Comparison& comparison) {
  const CountedRun& run = comparison.run;
  const CapacityCurves& curves = *comparison.curves;
  LineChart chart{.title = "Trips against capacity",
                  .x_title = "real capacity per CPU, in items",
                  .y_title = "trips per 1000 objects",
                  .series = {},
                  .log_x = true,
                  .log_y = true};
  if (!run.scenario.limits.empty()) chart.title += ", with no limit";
  if (curves.first_events) {
    chart.title += ", over about the first " +
                   plural(*curves.first_events, run.results.front().router ? "packet" : "call");
  }
  for (size_t i = 0; i < run.results.size(); ++i) {
    Curve curve;
    for (const auto& results : curves.results) {
      const auto trips = results[i].total().trips_per_1000();
      if (trips) curve[results[i].policy.capacity] = *trips;
    }
    chart.series.push_back(series_of(run.results[i].policy.text, curve, false));
  }
  const Curve bound = bound_curve(curves);
  if (!bound.empty()) chart.series.push_back(series_of("bound", bound, true));
  return chart;
}

RatioChart ratio_chart(const Comparison& comparison) {
  const Timing& timing = *comparison.timing;
  const std::vector<PolicyResult>& results = comparison.run.results;
  RatioChart chart{fmt::format("Time over that of {}, with {:g}% intervals",
                               results.front().policy.text, 100 * kPairedConfidence),
                   "less is faster",
                   timing.precision,
                   {}};
  const auto add = [&](const std::string& label, const TimeRatio& ratio) {
    chart.ratios.push_back({label, ratio.value, ratio.low, ratio.high});
  };
  for (size_t i = 0; i < timing.policies.size(); ++i)
    add(results[i].policy.text, timing.policies[i].ratio);
  add(std::string(kDefaultPolicy) + ", in Zone", timing.zone.ratio);
  return chart;
}

}  // namespace zonesim

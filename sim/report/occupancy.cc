// Lays a zone's timeline out on an axis, shortening long silences so that they do not squeeze the
// rest.
#include "sim/report/occupancy.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace zonesim {
namespace {

struct Axis {
  std::string title;
  std::vector<double> values;
};

// The steps between points, or empty if there is no time to speak of.
std::vector<double> steps_ns(const std::vector<Occupancy>& points) {
  std::vector<double> steps(points.size());
  for (size_t i = 1; i < points.size(); ++i)
    steps[i] = static_cast<double>(points[i].time_ns - points[i - 1].time_ns);
  if (2 * static_cast<size_t>(std::count(steps.begin(), steps.end(), 0)) > steps.size()) return {};
  return steps;
}

// Cuts the longest steps down, if they would take up most of the axis.
bool shorten_gaps(std::vector<double>& steps) {
  constexpr double kMostMedians = 8;
  std::vector<double> cut = steps;
  std::sort(cut.begin(), cut.end());
  const double most = kMostMedians * cut[cut.size() / 2];
  std::transform(steps.begin(), steps.end(), cut.begin(),
                 [&](double step) { return std::min(step, most); });
  if (2 * std::reduce(cut.begin(), cut.end()) >= std::reduce(steps.begin(), steps.end()))
    return false;
  steps = std::move(cut);
  return true;
}

Axis make_axis(const std::vector<Occupancy>& points, const char* events) {
  Axis axis{events, steps_ns(points)};
  if (axis.values.empty()) {
    for (const Occupancy& point : points) axis.values.push_back(static_cast<double>(point.event));
    return axis;
  }
  const bool shortened = shorten_gaps(axis.values);
  if (!shortened) axis.values.front() = static_cast<double>(points.front().time_ns);
  std::partial_sum(axis.values.begin(), axis.values.end(), axis.values.begin());
  const double end = axis.values.back();
  const auto [unit, ns] = end >= 2e9   ? std::pair("seconds", 1e9)
                          : end >= 2e6 ? std::pair("milliseconds", 1e6)
                                       : std::pair("microseconds", 1e3);
  for (double& value : axis.values) value /= ns;
  axis.title = std::string(unit) + (shortened ? ", long gaps shortened" : "");
  return axis;
}

}  // namespace

LineChart occupancy_chart(const PolicyResult& result, size_t zone) {
  const ZoneResult& of = result.zones.at(zone);
  const Axis axis = make_axis(of.timeline, result.router ? "packets" : "calls");
  LineChart chart{.title = "Where the items of " + of.name + " sit, under " + result.policy.text,
                  .x_title = axis.title,
                  .y_title = "items",
                  .series = {},
                  .stacked = true};
  const auto add = [&](const char* name, uint64_t Occupancy::* field) {
    chart.series.push_back({name, {}});
    for (size_t i = 0; i < of.timeline.size(); ++i) {
      chart.series.back().points.push_back(
          {axis.values[i], static_cast<double>(of.timeline[i].*field)});
    }
  };
  if (result.router) {
    add("RX rings", &Occupancy::rx_rings);
    add("queues", &Occupancy::queues);
    add("TX rings", &Occupancy::tx_rings);
  }
  add(result.router ? "in flight" : "live", &Occupancy::in_flight);
  add("cached", &Occupancy::cached);
  // A limit far above would flatten the rest.
  if (of.limit != 0 && of.limit <= 4 * of.peak.total() && !axis.values.empty()) {
    const auto limit = static_cast<double>(of.limit);
    chart.series.push_back(
        {"limit", {{axis.values.front(), limit}, {axis.values.back(), limit}}, true});
  }
  return chart;
}

void add_occupancy_charts(Result& report, const PolicyResult& result) {
  constexpr size_t kMostCharts = 6;
  std::vector<size_t> zones(result.zones.size());
  std::iota(zones.begin(), zones.end(), 0);
  std::erase_if(zones, [&](size_t zone) { return result.zones[zone].timeline.size() < 2; });
  std::stable_sort(zones.begin(), zones.end(), [&](size_t a, size_t b) {
    return result.zones[a].counts.peak_live > result.zones[b].counts.peak_live;
  });
  zones.resize(std::min(zones.size(), kMostCharts));
  for (const size_t zone : zones) report.add(occupancy_chart(result, zone));
}

}  // namespace zonesim

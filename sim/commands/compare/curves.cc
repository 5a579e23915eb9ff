#include "sim/commands/compare/curves.h"

#include <algorithm>
#include <set>

#include "sim/base/host.h"
#include "sim/base/thread_pool.h"
#include "sim/engine/counted/counted.h"

namespace zonesim {
namespace {

constexpr uint64_t kMostObjects = 5'000'000;  // in one pass
constexpr size_t kMostThreads = 4;            // each holds a router for every policy

std::vector<uint32_t> capacities_around(uint32_t chosen) {
  std::set<uint32_t> capacities = {64, 128, 256, 512, 1024, 2048};
  capacities.insert(chosen);
  return {capacities.begin(), capacities.end()};
}

}  // namespace

CapacityCurves capacity_curves(const Input& input, const CountedRun& run) {
  const std::vector<uint32_t> capacities = capacities_around(run.scenario.capacity);
  CapacityCurves curves;
  curves.results.resize(capacities.size());
  const uint64_t most_events = kMostObjects / objects_per_event(run.input);
  // A pass that is cut short might not outlast the warm-up.
  if (run.input.delivered > most_events && run.scenario.router.warm_up_ns == 0) {
    curves.first_events = most_events;
  }
  const auto count = [&](uint32_t capacity) {
    if (capacity == run.scenario.capacity && run.scenario.limits.empty() && !curves.first_events) {
      return run.results;
    }
    Scenario scenario = run.scenario;
    scenario.capacity = capacity;
    scenario.limits.clear();
    scenario.keeps_timeline = false;
    return run_counted(input, scenario, curves.first_events ? kMostObjects : kWholeInput).results;
  };
  run_jobs(capacities.size(), std::min(kMostThreads, core_count()),
           [&](size_t i) { curves.results[i] = count(capacities[i]); });
  return curves;
}

}  // namespace zonesim

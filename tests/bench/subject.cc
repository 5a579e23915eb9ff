#include "tests/bench/subject.h"

#include <cmath>

namespace bench {

Sampler calibrated(zonesim::RunLaps run, const Case& one) {
  // Many threads must each outlast several time slices, or none is ever preempted.
  const std::chrono::nanoseconds sample = std::chrono::milliseconds(one.threads() > 2 ? 400 : 10);
  const double lap_ns = zonesim::sample_laps(run, sample);
  const auto laps = static_cast<uint64_t>(std::ceil(static_cast<double>(sample.count()) / lap_ns));
  const auto items = static_cast<double>(laps * one.items_per_lap);
  return [run = std::move(run), laps, items] {
    return static_cast<double>(run(laps).count()) / items;
  };
}

std::vector<int> cores_for(size_t threads) {
  const std::vector<int> available = zonesim::cores_to_time_on();
  std::vector<int> cores(threads);
  for (size_t i = 0; i < threads; ++i) cores[i] = available[i % available.size()];
  return cores;
}

}  // namespace bench

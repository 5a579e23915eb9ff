#include "sim/commands/compare/cost.h"

namespace zonesim {
namespace {

std::optional<double> events_per_ns(const CountedRun& run) {
  if (const auto& router = run.results.front().router) {
    const std::optional<double> pps = router->offered_pps();
    return pps ? std::optional(*pps / kNsPerSecond) : std::nullopt;
  }
  if (run.input.delivered_duration_ns == 0) return std::nullopt;
  return static_cast<double>(run.input.delivered) /
         static_cast<double>(run.input.delivered_duration_ns);
}

}  // namespace

PacketCost cost_of(double ns, const Timing& timing, const CountedRun& run) {
  const std::optional<double> rate = events_per_ns(run);
  return {ns, ns * timing.cycles_per_ns, rate ? std::optional(ns * *rate) : std::nullopt};
}

double least_that_matters_ns(const CountedRun& run) {
  constexpr double kShare = 0.01;
  if (run.results.front().router)
    return kShare * kNsPerSecond / static_cast<double>(run.scenario.router.service_rate_pps);
  const std::optional<double> rate = events_per_ns(run);
  return rate ? kShare / *rate : 0;
}

}  // namespace zonesim

#include "sim/engine/estimate/estimate.h"

#include <algorithm>

namespace zonesim {

double TimeEstimate::ns() const {
  double sum = 0;
  for (const Term& term : terms.all) sum += term.ns;
  return sum;
}

std::optional<TimeEstimate> estimate_time(const PolicyResult& result, const UnitCosts& costs) {
  const Counts counts = result.total();
  const uint64_t events = result.router ? result.router->offered_packets : counts.calls;
  if (events == 0 || counts.modelled_events == 0) return std::nullopt;
  if (!std::ranges::all_of(costs.all, &UnitCost::is_known)) return std::nullopt;

  TimeEstimate estimate;
  const auto add = [&](CostKind kind, uint64_t count, uint64_t per) {
    const double each = static_cast<double>(count) / static_cast<double>(per);
    estimate.terms[kind] = {each, each * costs[kind].ns};
  };
  const uint64_t calls = counts.calls - counts.fill_calls;
  const uint64_t objects = counts.allocs - counts.fill_allocs + counts.frees - counts.fill_frees;
  add(CostKind::call, calls, events);
  add(CostKind::object, objects - std::min(objects, calls), events);  // a failed call has none
  add(CostKind::trip, counts.trips_after_fill(), events);
  add(CostKind::moved, counts.objects_moved - counts.fill_objects_moved, events);

  const uint64_t llc = counts.llc_lines.value_or(0);
  const uint64_t cold = counts.cold_lines.value_or(0);
  const uint64_t remote = counts.remote_lines.value_or(0);
  add(CostKind::l2, counts.touched_lines.value_or(0) - llc - cold - remote, counts.modelled_events);
  add(CostKind::llc, llc, counts.modelled_events);
  add(CostKind::cold, cold, counts.modelled_events);
  add(CostKind::remote, remote, counts.modelled_events);
  return estimate;
}

}  // namespace zonesim

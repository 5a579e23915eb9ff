// A figure that is listed here is in JSON, in CSV and in the verbose report.
#include "sim/report/counts.h"

#include <fmt/core.h>

#include "sim/base/units.h"

namespace zonesim {
namespace {

Row trip_figures(const Counts& counts) {
  return {
      Figure("slot_hit_rate", "slot\nhits", counts.slot_hit_rate())
          .worded(written(counts.slot_hits != 0 ? counts.slot_hit_rate() : std::nullopt, kPercent)),
      {"trips_after_fill", "trips", counts.trips_after_fill()},
      {"trips_per_1000", "per 1000\nobjects", counts.trips_per_1000(), with_decimals(2)},
      {"bound_trips_after_fill", "fewest\npossible", counts.bound_trips_after_fill},
      {"times_bound", "times the\nfewest", counts.times_bound(), with_decimals(2)},
      {"objects_moved_after_fill", "objects\nmoved",
       counts.objects_moved - counts.fill_objects_moved},
      Figure("fill_trips", "fill\ntrips", counts.fill_trips)
          .worded(counts.fill_allocs != 0 ? with_commas(counts.fill_trips) : "")};
}

Row item_figures(const Counts& counts) {
  return {{"peak_live", "peak\nlive", counts.peak_live},
          {"peak_cached", "peak\ncached", counts.peak_cached},
          {"failures", "failed\nallocations", counts.failures},
          {"recovered", "items\nrecovered", counts.recovered}};
}

Row reuse_figures(const Counts& counts) {
  std::vector<uint64_t> classes(counts.reuses.begin(), counts.reuses.end());
  while (classes.size() > 1 && classes.back() == 0) classes.pop_back();
  return {{"calls_per_trip", "calls\nper trip", counts.calls_per_trip(), with_decimals(1)},
          {"objects_per_object_moved", "objects\nper moved", counts.objects_per_object_moved(),
           with_decimals(1)},
          {"remote_frees", "frees on\nanother CPU", counts.remote_frees},
          {"distinct_items", "distinct\nitems", counts.distinct_items},
          {"reuse_distance.p50", "reuse\n50% within", counts.reuse_distance(50)},
          {"reuse_distance.p90", counts.reuse_distance(90)},
          {"reuse_distance.p99", "reuse\n99% within", counts.reuse_distance(99)},
          {"reuse_distance.histogram", classes}};
}

Row domain_figures(const Counts& counts) {
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole != 0 ? Value(static_cast<double>(part) / static_cast<double>(whole)) : Value();
  };
  return {{"cross_domain_frees", "cross-domain\nfrees", counts.cross_domain_frees},
          {"", "of all\nfrees", share(counts.cross_domain_frees, counts.frees), kPercent},
          {"cross_domain_allocs", "cross-domain\nallocations", counts.cross_domain_allocs},
          {"", "of all\nallocations", share(counts.cross_domain_allocs, counts.allocs), kPercent},
          {"borrowed", "items\nborrowed", counts.borrowed}};
}

Row line_figures(const Counts& counts) {
  constexpr Notation kLines = with_decimals(3);
  return {{"touched_lines_per_packet", "lines\ntouched", counts.touched_lines_per_packet(), kLines},
          {"cold_lines_per_packet", "cold\nlines", counts.cold_lines_per_packet(), kLines},
          {"llc_lines_per_packet", "last-level\nlines", counts.llc_lines_per_packet(), kLines},
          {"remote_lines_per_packet", "other-CPU\nlines", counts.remote_lines_per_packet(), kLines},
          {"first_use_lines", "first uses,\nwhole run", counts.first_use_lines},
          {"modelled_events", counts.touched_lines ? Value(counts.modelled_events) : Value()}};
}

}  // namespace

Row counts_row(const Counts& counts) {
  Row row;
  for (const Counter& counter : kCounters) {
    if (counter.key == nullptr) continue;
    row.emplace_back(counter.key,
                     std::visit([&](auto field) { return Value(counts.*field); }, counter.field));
  }
  for (const auto figures :
       {trip_figures, item_figures, reuse_figures, domain_figures, line_figures})
    append(row, figures(counts));
  return row;
}

void add_count_tables(Result& result, const CountedRun& run, const std::vector<NamedCounts>& rows) {
  const auto add = [&](const std::string& heading, Row (*figures)(const Counts&)) {
    Table table;
    for (const auto& [name, counts] : rows) append(table.emplace_back(name), figures(counts));
    result.add_table("", heading, std::move(table), Shown::verbose);
  };
  add("Trips to the depot", trip_figures);
  add("Items", item_figures);
  add("Misses (1 in N) and reuse (frees between an item's free and its next use)", reuse_figures);
  if (run.scenario.router.domains > 1) add("Between NUMA domains", domain_figures);
  if (!run.results.front().total().touched_lines) return;
  add(fmt::format("Cache lines per {}, modelled for {} of L2 per CPU and a last level of {}",
                  run.input.kind == InputKind::trace ? "call" : "packet",
                  format_quantity(run.scenario.l2_bytes(), Unit::bytes),
                  format_quantity(run.scenario.llc_bytes(), Unit::bytes)),
      line_figures);
  result.add(Paragraph{"A cold line is in no cache, and a last-level line only in the shared one. "
                       "An other-CPU line was last written by another CPU, and is still in that "
                       "CPU's L2."},
             Shown::verbose);
}

Row occupancy_row(const Occupancy& at) {
  return {{"time_ns", "at", at.time_ns, kDuration},
          {"event", at.event},
          {"rx_rings", "RX\nrings", at.rx_rings},
          {"queues", "queues", at.queues},
          {"tx_rings", "TX\nrings", at.tx_rings},
          {"in_flight", "in\nflight", at.in_flight},
          {"live", "live", at.live()},
          {"cached", "cached", at.cached},
          {"total", "total", at.total()}};
}

}  // namespace zonesim

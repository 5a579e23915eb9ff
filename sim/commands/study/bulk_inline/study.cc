// The bulk-inline study: which runs it makes, and its tables and charts.
#include <fmt/core.h>

#include "sim/commands/study/bulk_inline/bulk_inline.h"
#include "sim/commands/study/shared/gain.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim {
namespace {

using namespace bulk_inline;
using namespace forwarding;

struct CallKind {
  const char* name;
  Calls calls;
  Linkages Times::* times;
};
constexpr std::array<CallKind, 2> kCallKinds = {
    {{"single", Calls::single, &Times::single}, {"bulk", Calls::bulk, &Times::bulk}}};

// Each change is a pair of rows of its own: inlining either kind of call, and moving to bulks.
// Adds the method to `result`.
Figures time_all(const Bench& bench, SamplingPlan plan, StudyResult& result) {
  std::vector<BulkTrial> runs;
  for (const bool forwards : {false, true}) {
    for (const size_t bulk : kBulks) {
      for (const CallKind& kind : kCallKinds) {
        for (const bool inlined : {false, true})
          runs.push_back({forwards, kind.calls, inlined, bulk});
      }
      for (const CallKind& kind : kCallKinds) runs.push_back({forwards, kind.calls, false, bulk});
    }
  }
  plan.group = 2;
  const PairedSamples samples(
      runs.size(), plan, [&](size_t row, size_t round) { return sample(runs[row], bench, round); });

  Figures figures;
  size_t row = 0;
  for (ByBulk* const by_bulk : {&figures.alone, &figures.forwarding}) {
    for (Times& times : *by_bulk) {
      for (const CallKind& kind : kCallKinds) {
        times.*kind.times = {samples.time(row + 1), samples.time(row), samples.ratio(row + 1)};
        row += plan.group;
      }
      times.bulking = samples.ratio(row + 1);
      row += plan.group;
    }
  }
  describe_sampling(samples, runs.size(), plan, result);
  return figures;
}

StudyTable table(const char* key, const char* title, const ByBulk& times) {
  StudyTable table{key, title};
  for (size_t index = 0; index < kBulks.size(); ++index) {
    for (const CallKind& kind : kCallKinds) {
      const auto& [inlined, shared, inlining] = times[index].*kind.times;
      Row& row = table.rows.emplace_back(
          Row{{"bulk", "bulk", kBulks[index]}, {"calls", "calls", kind.name}});
      add_interval(row, {"shared_ns", "shared_ns_low", "shared_ns_high"}, "shared library", shared,
                   2);
      add_interval(row, {"inlined_ns", "inlined_ns_low", "inlined_ns_high"}, "inlined", inlined, 2);
      add_gain(row, "inlining gains %", inlining);
    }
  }
  return table;
}

// The table of what bulks gain over single calls, and the chart of what inlining them gains.
void compare_loops(const Figures& figures, StudyResult& result) {
  StudyTable table{"bulk_over_single", "Bulk calls against single ones, through the shared library",
                   "The thread gives no figure for this."};
  BarChart chart{"What inlining gains with bulk calls", "% of throughput", {}};
  for (const auto& [loop, times] :
       {std::pair("alone", &figures.alone), std::pair("forwarding", &figures.forwarding)}) {
    for (size_t index = 0; index < kBulks.size(); ++index) {
      table.rows.push_back({{"loop", "loop", loop}, {"bulk", "bulk", kBulks[index]}});
      add_gain(table.rows.back(), "bulks gain %", (*times)[index].bulking);
      chart.bars.push_back(gain_bar(fmt::format("{}, bulks of {}", loop, kBulks[index]),
                                    (*times)[index].bulk.inlining));
    }
  }
  result.tables.push_back(table);
  result.charts.insert(result.charts.begin(), chart);
}

LineChart chart(const char* title, const char* unit, const ByBulk& times) {
  LineChart chart{.title = title, .x_title = "bulk", .y_title = unit, .series = {}, .log_x = true};
  for (const CallKind& kind : kCallKinds) {
    LineChart::Series shared{fmt::format("{}, shared library", kind.name), {}};
    LineChart::Series inlined{fmt::format("{}, inlined", kind.name), {}};
    for (size_t index = 0; index < kBulks.size(); ++index) {
      const Linkages& ns = times[index].*kind.times;
      const double bulk = kBulks[index];
      shared.points.push_back({bulk, ns.shared.median});
      inlined.points.push_back({bulk, ns.inlined.median});
    }
    chart.series.push_back(std::move(shared));
    chart.series.push_back(std::move(inlined));
  }
  return chart;
}

StudyResult introduction(const SharedLibrary& library) {
  return {
      .claim =
          "Inlining a bulk allocation with reset, instead of calling a shared library, gains "
          "about 6% at 8 buffers, 1 to 2% at 16, and nothing above noise at 32 and 64.",
      .credit =
          "H. Xie, \"mbuf: provide rte_pktmbuf_alloc_bulk API\", dpdk-dev, February 2016, "
          "discussed with P. Matilainen and others, as summarised. The objection was that a "
          "microbenchmark is not a workload.",
      .setup = {
          fmt::format("Alone: one core allocates a bulk of {}-byte mbufs, resets the {}-byte "
                      "header of each, and frees them, by single calls or one call each way. The "
                      "count is known only at run time, and the reset is always the caller's code.",
                      kMbufBytes, sizeof(Mbuf)),
          "Forwarding: one-slot's PPPoE loop on 64-byte frames, which takes and frees its mbufs "
          "and clusters a bulk at a time. Its two items a packet are single calls in every row, "
          "inlined or not like the rest.",
          fmt::format("Inlined is uzone::Zone. The shared library is {}, called through function "
                      "pointers, as through the GOT. This measures uzone's calls, not DPDK's. "
                      "A sample is a millisecond on new zones.",
                      library.path.filename().string()),
          judging_rules()}};
}

}  // namespace

StudyResult study_bulk_inline(const StudyOptions& options) {
  const SharedLibrary library = load_library(library_directories());
  StudyResult result = introduction(library);
  if (!library.path.has_parent_path()) {
    result.warnings.emplace_back(
        "libuzone.so.1 came from the system's library path, and may be another build than the "
        "inlined code.");
  }
  if (!uzone::uses_rseq()) {
    result.warnings.emplace_back(
        "Restartable sequences are not in use, so even an inlined Zone makes a call.");
  }

  Sessions sessions;
  const std::vector<WireFrame> frames = make_traffic(FrameSizes::small);
  Arena arena(kArenaBytes);
  const Bench bench{library, sessions, frames, cores_to_time_on().front(), arena};
  const Figures figures = time_all(bench, options.sampling, result);

  result.verdict = verdict(figures);
  result.findings = judge(figures);
  result.tables = {table("alone", "Alone: measured ns per mbuf", figures.alone),
                   table("forwarding", "Forwarding: measured ns per packet", figures.forwarding)};
  result.charts = {chart("Allocate, reset and free", "ns an mbuf", figures.alone),
                   chart("Forwarding 64-byte packets", "ns a packet", figures.forwarding)};
  compare_loops(figures, result);
  result.conclusion = conclude(figures);
  return result;
}

}  // namespace zonesim

// The bulk-inline study: which runs it makes, and its tables and charts.
#include <fmt/core.h>

#include "sim/commands/study/bulk_inline/figures.h"
#include "sim/commands/study/bulk_inline/runs.h"
#include "sim/commands/study/result/studies.h"
#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/sampling.h"

namespace zonesim {
namespace {

using namespace bulk_inline;
using namespace forwarding;

constexpr Effort kWhole = {151, std::chrono::milliseconds(5)};
constexpr Effort kQuick = {5, std::chrono::milliseconds(1)};

struct CallKind {
  const char* name;
  Calls calls;
  Linkages Times::* times;
};
constexpr std::array<CallKind, 2> kCallKinds = {
    {{"single", Calls::single, &Times::single}, {"bulk", Calls::bulk, &Times::bulk}}};

// Fills in `figures`, and returns the same times as one list.
std::vector<Estimate> time_all(const Bench& bench, Figures& figures) {
  std::vector<BulkTrial> runs;
  std::vector<Estimate*> places;
  for (const bool forwards : {false, true}) {
    for (size_t index = 0; index < kBulks.size(); ++index) {
      for (const CallKind& kind : kCallKinds) {
        Linkages& ns = (forwards ? figures.forwarding : figures.alone)[index].*kind.times;
        for (const bool inlined : {false, true}) {
          runs.push_back({forwards, kind.calls, inlined, kBulks[index]});
          places.push_back(inlined ? &ns.inlined : &ns.shared);
        }
      }
    }
  }
  std::vector<Estimate> times = interleave_groups(
      runs.size(), 2, bench.effort.rounds, [&](size_t row) { return sample(runs[row], bench); });
  for (size_t row = 0; row < times.size(); ++row) *places[row] = times[row];
  return times;
}

DataTable table(const char* key, const char* title, const ByBulk& times) {
  DataTable table{.key = key,
                  .title = title,
                  .columns = {{"bulk", "bulk"},
                              {"calls", "calls"},
                              {"shared_ns", "shared\nlibrary", 2},
                              {"shared_ns_low", "low", 2},
                              {"shared_ns_high", "high", 2},
                              {"inlined_ns", "inlined", 2},
                              {"inlined_ns_low", "low", 2},
                              {"inlined_ns_high", "high", 2},
                              {"gain_percent", "inlining\ngains %", 1},
                              {"tie", "tie"}}};
  for (size_t index = 0; index < kBulks.size(); ++index) {
    for (const CallKind& kind : kCallKinds) {
      const auto& [inlined, shared] = times[index].*kind.times;
      table.rows.push_back({static_cast<double>(kBulks[index]), kind.name, shared.median,
                            shared.low, shared.high, inlined.median, inlined.low, inlined.high,
                            gain_percent(shared, inlined), ties(shared, inlined) ? "yes" : "no"});
    }
  }
  return table;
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
                      "pointers, as through the GOT. This measures uzone's calls, not DPDK's.",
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
  const Bench bench{library, sessions, frames, cores_to_time_on().front(),
                    options.quick ? kQuick : kWhole};
  Figures figures;
  describe_timing(bench.effort, time_all(bench, figures), result);

  result.findings = judge(figures);
  result.tables = {table("alone", "Alone: measured ns per mbuf", figures.alone),
                   table("forwarding", "Forwarding: measured ns per packet", figures.forwarding)};
  result.charts = {chart("Allocate, reset and free", "ns an mbuf", figures.alone),
                   chart("Forwarding 64-byte packets", "ns a packet", figures.forwarding)};
  result.conclusion = conclude(figures);
  return result;
}

}  // namespace zonesim

// The aligned-heap study: what is run, how much of it, and how that is told.
#include <fmt/format.h>

#include <chrono>
#include <ctime>
#include <exception>

#include "sim/base/units.h"
#include "sim/commands/study/aligned_heap/judge.h"
#include "sim/commands/study/aligned_heap/tables.h"
#include "sim/commands/study/aligned_heap/tunnels.h"
#include "sim/commands/study/aligned_heap/vector.h"
#include "sim/commands/study/aligned_heap/vectors_alone.h"
#include "sim/commands/study/result/studies.h"
#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/sampling.h"

namespace zonesim {
namespace aligned_heap {
namespace {

struct Plan {
  std::array<uint64_t, 3> sizes;  // the last is the tunnel workload's goal too
  uint64_t budget;                // of blocks considered
  size_t tunnel_rounds;
  size_t vector_rounds;
};
constexpr Plan kFull = {{10'000, 200'000, 2'000'000}, 50'000'000, 3, 7};
constexpr Plan kQuick = {{10'000, 20'000, 40'000}, 10'000'000, 1, 3};

constexpr size_t kLastingRounds = 64;

// Counts are the same in every round. Clocks are the rounds' medians.
void measure_tunnels(Pages& pages, const Plan& plan, Figures& figures) {
  std::vector<std::vector<TunnelRun>> rows(kRecords.size() * kSubjects);
  interleave(rows.size(), plan.tunnel_rounds, [&](size_t row) {
    rows[row].push_back(run_tunnels(pages, static_cast<Subject>(row % kSubjects),
                                    kRecords[row / kSubjects], plan.sizes.back(), plan.budget));
    return rows[row].back().alloc_clocks;
  });
  for (size_t row = 0; row < rows.size(); ++row) {
    TunnelRun& result = figures.runs[row / kSubjects][row % kSubjects];
    result = rows[row].front();
    for (const auto clocks :
         {&TunnelRun::vector_clocks, &TunnelRun::alloc_clocks, &TunnelRun::free_clocks}) {
      std::vector<double> samples;
      for (const TunnelRun& run : rows[row]) samples.push_back(run.*clocks);
      result.*clocks = estimate_median(samples).median;
    }
  }
}

Figures measure(const Plan& plan) {
  Figures figures;
  figures.defeat_once = smallest_defeat(1);
  figures.defeat_lasting = smallest_defeat(kLastingRounds);

  std::exception_ptr failure;
  const std::array<int, 1> core = {cores_to_time_on().back()};
  const std::clock_t start = std::clock();
  const std::chrono::duration<double> elapsed = run_pinned(core, [&](size_t) {
    try {
      Pages pages(bytes_for_tunnels(plan.sizes.back()));
      measure_tunnels(pages, plan, figures);
      figures.scales = time_vectors_alone(pages, plan.sizes, plan.vector_rounds);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  figures.core_share = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / elapsed.count();
  return figures;
}

std::vector<std::string> setup(const Plan& plan) {
  return {
      ("The heap has mheap's design, written from a description: 8-byte boundary tags, 256 exact "
       "bins and then powers of two, coalescing, and a 64-entry small-object cache. It is called "
       "out of line and takes no lock. The zone is an ordinary thread-safe one."),
      fmt::format(
          "The workload is ours. A tunnel takes a temporary of {} to {} bytes, keeps an unaligned "
          "record and a {}-byte vector aligned to {} at offset {}, and has {} bytes in a table "
          "that grows by half. Small records ({} to {} bytes) can fill the gaps that alignment "
          "leaves; large ones ({} to {}) cannot.",
          kLeastScratch, kMostScratch, kVectorBytes, kVectorAlign, kVectorOffset, kTableEntry,
          kRecords[0].least, kRecords[0].most, kRecords[1].least, kRecords[1].most),
      fmt::format("A run ends at {} tunnels or at a budget of {} blocks considered. Each call is "
                  "timed by the time-stamp counter, less the cost of reading it, over {}.",
                  with_commas(plan.sizes.back()), with_commas(plan.budget),
                  plural(plan.tunnel_rounds, "run")),
      fmt::format(
          "A sequence defeats round-up once if a vector's search rejects a free block, and "
          "lastingly if it rejects {} or more in the last of {} repeats, while the padded search "
          "rejects none. Every sequence of up to {} vectors, frees and unaligned requests of up "
          "to {} bytes is a candidate; smallest is fewest calls, then fewest bytes.",
          kLastingRounds / 2, kLastingRounds, kMostCalls, kLargestPlain),
      fmt::format("A zone is compared with the heap on the vectors alone, where no search is long: "
                  "the same calls, from empty, on the same resident memory, in {} interleaved "
                  "rounds on one core.",
                  plan.vector_rounds),
      fmt::format("The claims hold at over {} blocks per attempt, under {}, and at most {} clocks "
                  "(the thread calls 200 to 300 normal).",
                  kCrawling, kDirect, kMostClocks)};
}

}  // namespace
}  // namespace aligned_heap

StudyResult study_aligned_heap(const StudyOptions& options) {
  using namespace aligned_heap;
  const Plan& plan = options.quick ? kQuick : kFull;
  const Figures figures = measure(plan);
  return {.claim =
              "Creating 2 million tunnels crawls in VPP's mheap, whose bins know size but not "
              "alignment. Padding the search cuts the blocks considered per attempt from over 100 "
              "to 1.00, at 276 clocks an allocation; rounding small requests up is not enough.",
          .credit =
              "K. Xie, in discussion with D. Barach: \"mheap performance issue and fixup\", "
              "vpp-dev, April to June 2018",
          .setup = setup(plan),
          .findings = judge(figures),
          .tables = tables(figures),
          .charts = charts(figures),
          .conclusion = conclude(figures),
          .warnings = warnings(figures)};
}

}  // namespace zonesim

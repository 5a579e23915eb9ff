// The aligned-heap study: what is run, how much of it, and how that is told.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <exception>

#include "sim/base/units.h"
#include "sim/commands/study/aligned_heap/aligned_heap.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim {
namespace aligned_heap {
namespace {

struct Plan {
  std::array<uint64_t, 3> sizes;  // the last is the tunnel workload's goal too
  uint64_t budget;                // of blocks considered
  size_t most_tunnel_rounds;
};
constexpr Plan kFull = {{10'000, 200'000, 2'000'000}, 50'000'000, 3};
constexpr Plan kQuick = {{10'000, 20'000, 40'000}, 10'000'000, 1};

constexpr size_t kLastingRounds = 64;

// A run takes up to a second, so these are not paired, and get a third of the time at most. Counts
// are those of the first round. Clocks are the rounds' medians. Returns the time taken.
std::chrono::nanoseconds measure_tunnels(Arena& arena, const Plan& plan,
                                         const StudyOptions& options, Figures& figures) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] { return std::chrono::steady_clock::now() - start; };
  std::vector<std::vector<TunnelRun>> rows(kRecords.size() * kSubjects);
  size_t& round = figures.tunnel_rounds;
  do {
    for (size_t row = 0; row < rows.size(); ++row) {
      options.progress(static_cast<double>(row) / static_cast<double>(rows.size()),
                       fmt::format("making tunnels, round {}", round + 1));
      round == 0 ? arena.rewind() : arena.rewind(round);
      rows[row].push_back(run_tunnels(arena, static_cast<Subject>(row % kSubjects),
                                      kRecords[row / kSubjects], plan.sizes.back(), plan.budget));
    }
    ++round;
  } while (round < plan.most_tunnel_rounds &&
           elapsed() + elapsed() / round < options.sampling.max_time / 3);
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
  return elapsed();
}

// Adds the sampling's method to `result`.
Figures measure(const Plan& plan, const StudyOptions& options, StudyResult& result) {
  Figures figures;
  figures.defeat_once = smallest_defeat(1);
  figures.defeat_lasting = smallest_defeat(kLastingRounds);

  std::exception_ptr failure;
  const std::array<int, 1> core = {cores_to_time_on().back()};
  const std::clock_t start = std::clock();
  const std::chrono::duration<double> elapsed = run_pinned(core, [&](size_t) {
    try {
      Arena arena(bytes_for_tunnels(plan.sizes.back()));
      arena.fault_in();
      SamplingPlan sampling = options.sampling;
      sampling.max_time -=
          std::min(measure_tunnels(arena, plan, options, figures), sampling.max_time / 3);
      figures.scales = time_vectors_alone(arena, plan.sizes, sampling, result);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  figures.core_share = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / elapsed.count();
  return figures;
}

std::vector<std::string> setup(const Plan& plan, const Figures& figures) {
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
                  plural(figures.tunnel_rounds, "run")),
      fmt::format(
          "A sequence defeats round-up once if a vector's search rejects a free block, and "
          "lastingly if it rejects {} or more in the last of {} repeats, while the padded search "
          "rejects none. Every sequence of up to {} vectors, frees and unaligned requests of up "
          "to {} bytes is a candidate; smallest is fewest calls, then fewest bytes.",
          kLastingRounds / 2, kLastingRounds, kMostCalls, kLargestPlain),
      fmt::format(
          "The claims hold at over {} blocks per attempt, and under {}. The published clocks "
          "are from other hardware; the thread calls up to {} normal.",
          kCrawling, kDirect, kMostClocks),
      ("A zone is compared with the heap on the vectors alone, where no search is long: the same "
       "calls, from empty, on resident memory and one core. A sample is a whole filling, or "
       "several small ones.")};
}

}  // namespace
}  // namespace aligned_heap

StudyResult study_aligned_heap(const StudyOptions& options) {
  using namespace aligned_heap;
  const Plan& plan = options.quick ? kQuick : kFull;
  StudyResult result = {
      .claim =
          "Creating 2 million tunnels crawls in VPP's mheap, whose bins know size but not "
          "alignment. Padding the search cuts the blocks considered per attempt from over 100 "
          "to 1.00; rounding small requests up is not enough.",
      .credit =
          "K. Xie, in discussion with D. Barach: \"mheap performance issue and fixup\", "
          "vpp-dev, April to June 2018",
      .setup = {}};
  const Figures figures = measure(plan, options, result);
  const std::vector<std::string> workload = setup(plan, figures);
  result.setup.insert(result.setup.begin(), workload.begin(), workload.end());
  result.verdict = verdict(figures);
  result.findings = judge(figures);
  result.tables = tables(figures);
  result.charts = charts(figures);
  result.conclusion = conclude(figures);
  for (std::string& warning : warnings(figures)) result.warnings.push_back(std::move(warning));
  return result;
}

}  // namespace zonesim

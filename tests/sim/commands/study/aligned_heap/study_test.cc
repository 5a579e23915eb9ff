// The test vectors, the workload's counts, and the judging of fixed figures.
#include <criterion/criterion.h>
#include <uzone/zone/zone.h>

#include "sim/commands/study/aligned_heap/aligned_heap.h"
#include "tests/sim/commands/study/gains.h"

namespace zonesim::aligned_heap {
namespace {

using heap::Search;
constexpr Call kVector = {Call::Kind::vector};

// A vector's data starts at 60 modulo 64. After 32 bytes the next data would start at 48: too near
// for a block between, so the vector goes at 124 and leaves 68 misaligned bytes, which a rounded
// request (56) then examines. A smaller first request leaves a gap of 16 to 36, which it does not.
Test(defeat, once_takes_three_calls) {
  const std::vector<Call> calls = {{Call::Kind::plain, 32}, kVector, kVector};
  cr_assert(smallest_defeat(1) == calls, "%s", describe(smallest_defeat(1)).c_str());
  cr_assert_eq(rejections(Search::round_up, calls, 1)[0], 1);
  cr_assert_eq(rejections(Search::padded, calls, 1)[0], 0);
}

// Rounded vectors tile. A block of 8 + 108 bytes between two leaves 128 - 116 = 12, too little, so
// the gap is 76: 68 bytes of data, which neither request can use. 44 bytes would fit that gap.
Test(defeat, lasting_adds_a_misaligned_block_each_round) {
  const std::vector<Call> calls = {kVector, {Call::Kind::plain, 108}};
  cr_assert(smallest_defeat(64) == calls, "%s", describe(smallest_defeat(64)).c_str());
  const std::vector<uint64_t> rejected = rejections(Search::round_up, calls, 200);
  for (size_t round = 1; round < 200; ++round) cr_assert_eq(rejected[round], round - 1);
  cr_assert(rejections(Search::padded, calls, 200) == std::vector<uint64_t>(200, 0));
}

Test(defeat, vectors_alone_do_not_defeat_round_up) {
  cr_assert_eq(rejections(Search::round_up, std::array{kVector}, 200).back(), 0);
}

Test(tunnels, the_budget_stops_a_quadratic_search) {
  Arena arena(bytes_for_tunnels(20'000));
  const TunnelRun slow = run_tunnels(arena, kOriginal, kRecords[1], 20'000, 3'000'000);
  cr_assert(slow.stopped);
  // One more tunnel considers at most the two gaps that each before it can have left.
  const Progress& end = slow.progress.back();
  cr_assert(end.stats.considered - 3'000'000 < 2 * end.tunnels);
  cr_assert_gt(slow.progress[1].stats.considered, 3 * slow.progress[0].stats.considered);

  arena.rewind(1);
  const TunnelRun padded = run_tunnels(arena, kPadded, kRecords[1], 20'000, 3'000'000);
  arena.rewind(2);
  const TunnelRun zone = run_tunnels(arena, kZone, kRecords[1], 20'000, 3'000'000);
  cr_assert(!padded.stopped && padded.progress.back().tunnels == 20'000);
  cr_assert_eq(padded.progress.back().stats.allocations,
               zone.progress.back().stats.allocations + 20'000);
}

Test(tunnels, the_zone_has_the_same_alignment_and_memory) {
  Arena arena(8 << 20);
  const std::byte* start = arena.take_pages(0).data();
  uzone::Zone zone(vector_zone(arena));
  for (int i = 0; i < 2000; ++i) {
    const auto* vector = static_cast<std::byte*>(zone.alloc());
    cr_assert_eq(reinterpret_cast<uintptr_t>(vector) % 64, 60);
    cr_assert(vector >= start && vector + 40 <= start + arena.taken());
  }
}

// Figures at which every finding only just holds.
Figures borderline() {
  Figures figures;
  for (auto& runs : figures.runs) {
    for (TunnelRun& run : runs) run.progress = {{1000, {.attempts = 1000, .considered = 1004}}};
    runs[kOriginal].progress[0].stats.considered = 100'001;
    runs[kPadded].alloc_clocks = 300;
  }
  figures.defeat_lasting = {kVector};
  figures.scales = {{10'000}, {2'000'000}};
  for (VectorCost& cost : figures.scales[1].costs) cost.clocks.fill({50});
  figures.scales[0].costs[kZone].clocks.fill({8});
  figures.scales[1].costs[kZone].clocks.fill({10});
  return figures;
}

Test(judge, holds_at_the_thresholds_and_fails_past_them) {
  Figures figures = borderline();
  for (const Finding& finding : judge(figures)) cr_assert(finding.outcome == Outcome::holds);

  for (auto& runs : figures.runs) {
    runs[kOriginal].progress[0].stats.considered = 100'000;
    runs[kPadded].progress[0].stats.considered = 1006;
    runs[kPadded].alloc_clocks = 301;
  }
  figures.defeat_lasting.clear();
  figures.scales[1].costs[kZone].clocks.fill({10.1});
  for (const Finding& finding : judge(figures)) cr_assert(finding.outcome == Outcome::fails);
}

Test(judge, names_the_conditions_and_compares_with_the_best_search) {
  Figures figures = borderline();
  figures.runs[0][kOriginal].progress[0].stats.considered = 2000;
  for (VectorCost& cost : figures.scales[1].costs)
    cost.over_zone.fill({5, 4, 6, Difference::slower});
  figures.scales[1].costs[kRoundUp].over_zone[kAllocateAndWrite] = {2, 1.8, 2.2,
                                                                    Difference::slower};
  const std::vector<Finding> findings = judge(figures);
  cr_assert(findings[0].outcome == Outcome::conditional);
  cr_assert(findings[0].condition == "with large records");
  cr_assert(conclude(figures).find("2.0x (1.8 to 2.2) if each") != std::string::npos);
  cr_assert(verdict(figures).find("considers 100 blocks an attempt, round-up 1.00") !=
            std::string::npos);
  cr_assert(verdict(figures).ends_with("the original search considers 2.00."));
}

Test(judge, warns_of_a_shared_core) {
  Figures figures = borderline();
  cr_assert(warnings(figures).empty());
  figures.core_share = 0.5;
  cr_assert(warnings(figures).at(0).find("50%") != std::string::npos);
  figures.runs[0][kPadded].alloc_clocks = 600;
  cr_assert(judge(figures).back().outcome == Outcome::inconclusive);
}

// The thread's figures: over 100 blocks an attempt before padding, and 1.00 after. Each tunnel
// walks the gaps that those before it left, so the blocks considered grow as the square of the
// tunnels.
Test(study, a_quick_run_counts_what_was_published) {
  const StudyResult result = study_aligned_heap(briefest_study());
  const Table& runs = result.tables.at(0).rows;
  cr_assert_gt(number_at(runs.at(kSubjects + kOriginal), "considered_per_attempt"), 100);
  cr_assert_float_eq(number_at(runs.at(kSubjects + kPadded), "considered_per_attempt"), 1, 0.005);
  cr_assert_float_eq(number_at(result.tables.at(2).rows.at(2), "exponent"), 2, 0.2);
}

}  // namespace
}  // namespace zonesim::aligned_heap

// one-slot's counts against arithmetic, and its judging on fixed figures.
#include <criterion/criterion.h>

#include "sim/commands/study/one_slot/runs.h"
#include "sim/commands/study/result/studies.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::one_slot {
namespace {

Estimate about(double ns) { return {ns, ns - 1, ns + 1, 0.95}; }

// One case for each time with the global slot; without it they take 100 ns.
Figures figures_with(std::initializer_list<Estimate> times) {
  Figures figures;
  figures.one_core[kUma2008][kNoSlot].items = 128;
  figures.one_core[kUma2008][kGlobalSlot] = {.allocations = 4, .avoided = 2, .items = 1};
  for (const Estimate& time : times) {
    Case& one = figures.cases.emplace_back(Case{figures.cases.size() + 1, "mixed", 64});
    for (auto& policy : one.ns) policy.fill(about(100));
    one.ns[kUma2008][kGlobalSlot] = time;
  }
  return figures;
}

Test(one_slot, a_slot_serves_both_items_and_only_2008_cycles) {
  const auto frames = forwarding::make_traffic(forwarding::FrameSizes::small);
  const int core = cores_to_time_on().front();
  for (const size_t policy : {kUma2008, kUma, kAdaptive}) {
    for (const size_t slot : {kNoSlot, kGlobalSlot, kCpuSlot}) {
      forwarding::Sessions sessions;
      const Counts counts = count({policy, slot, {&core, 1}, frames}, sessions);
      // About 2 packets in 1,024 meet an absent session, and so take one item.
      cr_assert(counts.allocations > 3.99 && counts.allocations < 4);
      cr_assert_float_eq(counts.avoided, slot == kNoSlot ? 0 : 2, 0.01);
      cr_assert_eq(counts.items, policy == kUma2008 && slot == kNoSlot ? 128 : 1);
      cr_assert_eq(counts.clusters, policy == kUma2008 ? 128 : 1);
    }
  }
}

Test(one_slot, judges_the_gain_case_by_case) {
  cr_assert_eq(overall(judge(figures_with({about(80), about(88)}))), Outcome::holds);
  const Finding some = judge(figures_with({about(80), about(92)}))[1];
  cr_assert_eq(some.outcome, Outcome::conditional);
  cr_assert_str_eq(some.condition.c_str(), "for mixed packets on one core");
  const Finding none = judge(figures_with({{80, 60, 110, 0.95}, about(200)}))[1];
  cr_assert_eq(none.outcome, Outcome::fails);
  cr_assert_str_eq(none.measured.c_str(), "-50% to +25% (faster in 0 of 2 cases, slower in 1)");
}

Test(one_slot, the_counted_parts_can_fail) {
  Figures figures = figures_with({about(100)});
  figures.one_core[kUma2008][kNoSlot].items = 8;
  figures.one_core[kUma2008][kGlobalSlot].avoided = 1.9;
  cr_assert_eq(overall(judge(figures)), Outcome::fails);
}

Test(one_slot, runs_every_case) {
  const StudyResult result = study_one_slot({.quick = true});
  const DataTable& times = result.tables.at(1);
  cr_assert_eq(times.rows.size(), cores_to_time_on().size() > 1 ? 54 : 27);
  for (const auto& row : times.rows) cr_assert_eq(row.size(), times.columns.size());
  // 64 bytes in 1 ns would be 64,000 MB/s.
  cr_assert_float_eq(std::get<double>(times.rows[0][4]) * std::get<double>(times.rows[0][7]), 64000,
                     0.01);
}

}  // namespace
}  // namespace zonesim::one_slot

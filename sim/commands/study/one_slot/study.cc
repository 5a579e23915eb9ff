// The one-slot study: which runs it makes, and its tables and charts.
#include <fmt/core.h>

#include "sim/commands/study/one_slot/one_slot.h"
#include "sim/commands/study/shared/gain.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim {
namespace {

using namespace forwarding;
using namespace one_slot;

constexpr std::array<const char*, 3> kSizeNames = {"64-byte", "mixed", "full-size"};  // FrameSizes

template <class Visit>
void for_each_variant(const Visit& visit) {
  for (size_t policy = 0; policy < kPolicies.size(); ++policy) {
    for (size_t slot = 0; slot < kSlots.size(); ++slot) visit(policy, slot);
  }
}

// Each run has new sessions, so that the same packets are dropped in all.
ByPolicyAndSlot<Counts> count_all(std::span<const int> cores) {
  const std::vector<WireFrame> frames = make_traffic(FrameSizes::small);
  ByPolicyAndSlot<Counts> counts;
  for_each_variant([&](size_t policy, size_t slot) {
    Sessions sessions;
    counts[policy][slot] = count({policy, slot, cores, frames}, sessions);
  });
  return counts;
}

// Adds the method to `result`.
std::vector<Case> time_all(std::span<const int> cores, SamplingPlan plan, StudyResult& result) {
  std::vector<Case> cases;
  const std::array traffic = {make_traffic(FrameSizes::small), make_traffic(FrameSizes::mixed),
                              make_traffic(FrameSizes::full)};
  std::vector<SlotTrial> runs;
  for (size_t used = 1; used <= cores.size(); ++used) {
    for (size_t sizes = 0; sizes < traffic.size(); ++sizes) {
      cases.push_back({used, kSizeNames[sizes], mean_bytes(traffic[sizes])});
      for_each_variant([&](size_t policy, size_t slot) {
        runs.push_back({policy, slot, cores.first(used), traffic[sizes]});
      });
    }
  }
  Sessions sessions;
  Arena arena(kArenaBytes);
  plan.group = kSlots.size();
  const PairedSamples samples(runs.size(), plan, [&](size_t row, size_t round) {
    arena.rewind(round);
    return sample(runs[row], sessions, arena);
  });
  size_t row = 0;
  for (Case& one : cases) {
    for_each_variant([&](size_t policy, size_t slot) {
      one.ns[policy][slot] = samples.time(row);
      one.ratios[policy][slot] = samples.ratio(row++);
    });
  }
  describe_sampling(samples, runs.size(), plan, result);
  return cases;
}

StudyTable count_table(const Figures& figures) {
  StudyTable table{
      "allocations", "Allocations and distinct items",
      fmt::format("Counted over {} packets on one core. The last column is measured: it "
                  "depends on how two cores meet at the slot.",
                  kCountedLaps * kLapFrames)};
  for_each_variant([&](size_t policy, size_t slot) {
    const Counts& counts = figures.one_core[policy][slot];
    const Value on_two = figures.two_cores ? (*figures.two_cores)[policy][slot].avoided : Value();
    table.rows.push_back(
        {{"policy", "policy", kPolicies[policy]},
         {"slot", "slot", kSlots[slot]},
         {"allocations_per_packet", "allocations\na packet", counts.allocations, with_decimals(2)},
         {"avoided_per_packet", "avoided\na packet", counts.avoided, with_decimals(2)},
         {"distinct_items", "distinct\nitems", counts.items},
         {"distinct_mbufs", "distinct\nmbufs", counts.mbufs},
         {"distinct_clusters", "distinct\nclusters", counts.clusters},
         {"avoided_per_packet_two_cores", "avoided,\ntwo cores", on_two, with_decimals(2)}});
  });
  return table;
}

StudyTable time_table(const Figures& figures) {
  StudyTable table{"throughput", "Throughput",
                   "Measured. Time is per packet on each core; MB/s is of frames received "
                   "by all cores. The gain is over the same policy with no slot."};
  for (const Case& one : figures.cases) {
    const auto mb_per_s = [&](double ns) { return 1000 * one.cores * one.frame_bytes / ns; };
    for_each_variant([&](size_t policy, size_t slot) {
      const Estimate& ns = one.ns[policy][slot];
      Row& row = table.rows.emplace_back(Row{{"cores", "cores", one.cores},
                                             {"packets", "packets", one.packets},
                                             {"policy", "policy", kPolicies[policy]},
                                             {"slot", "slot", kSlots[slot]}});
      add_interval(row, {"ns_per_packet", "ns_low", "ns_high"}, "ns a packet", ns, 1);
      add_gain(row, "gain %",
               slot != kNoSlot ? std::optional(one.ratios[policy][slot]) : std::nullopt);
      append(row, {{"mb_per_s", "MB/s", mb_per_s(ns.median)},
                   {"mb_per_s_low", mb_per_s(ns.high)},
                   {"mb_per_s_high", mb_per_s(ns.low)}});
    });
  }
  return table;
}

BarChart gain_chart(const Figures& figures) {
  BarChart chart{.title = "The global slot's gain under uma-2008",
                 .unit = "% of throughput",
                 .bars = {{"published", kPublishedGain}}};
  for (const Case& one : figures.cases)
    chart.bars.push_back(gain_bar(case_name(one), one.ratios[kUma2008][kGlobalSlot]));
  return chart;
}

BarChart chart(const Case& one) {
  BarChart chart{.title = "Forwarding " + case_name(one), .unit = "ns a packet", .bars = {}};
  for_each_variant([&](size_t policy, size_t slot) {
    const Estimate& ns = one.ns[policy][slot];
    chart.bars.push_back(
        {fmt::format("{}:slot={}", kPolicies[policy], kSlots[slot]), ns.median, ns.low, ns.high});
  });
  return chart;
}

StudyResult introduction() {
  return {
      .claim =
          "On a PPPoE-to-PPPoE netgraph router, one spare item behind a global spin lock, "
          "tried before UMA, avoids two of the four allocations a packet and raises "
          "throughput from 17 to 21 MB/s.",
      .credit =
          "A. Motin, \"Memory allocation performance\", freebsd-hackers, February 2008, as "
          "summarised; R. Watson asked whether UMA was cycling through its items.",
      .setup = {
          fmt::format("Each core forwards PPPoE frames one at a time: it copies a frame in, finds "
                      "its session and then its route in liburcu hash tables, strips the headers, "
                      "decrements the TTL, encapsulates it again and copies it out. Of {} "
                      "sessions, one ends with free_rcu and one begins every {} packets a core.",
                      kSubscribers, kLapFrames),
          fmt::format("A packet takes a {}-byte mbuf, a {}-byte cluster and two zeroed {}-byte "
                      "items, one after the other. Frames have 64 bytes, 1514, or a 7:4:1 mix of "
                      "64, 594 and 1514. No driver or kernel stack runs, so allocation is a "
                      "larger share of the work than in a router.",
                      kMbufBytes, kClusterBytes, kItemBytes),
          fmt::format("As in the patch, only the items' zone has the slot; mbufs and clusters "
                      "have the same policy without one. Each core owns caches of at most {} "
                      "items. They run this library's hit path under UMA's rules, not FreeBSD's "
                      "code. A sample is a millisecond on new zones.",
                      kCapacity),
          judging_rules()}};
}

}  // namespace

StudyResult study_one_slot(const StudyOptions& options) {
  StudyResult result = introduction();
  std::vector<int> cores = cores_to_time_on();
  if (cores.size() > kLanes) cores.resize(kLanes);

  Figures figures{.one_core = count_all(std::span(cores).first(1))};
  if (cores.size() == kLanes) {
    figures.two_cores = count_all(cores);
  } else {
    result.warnings.emplace_back("Only one core is available, so the two-core cases are left out.");
  }
  figures.cases = time_all(cores, options.sampling, result);

  result.verdict = verdict(figures);
  result.findings = judge(figures);
  result.tables = {count_table(figures), time_table(figures)};
  result.charts = {gain_chart(figures)};
  for (const Case& one : figures.cases) {
    if (one.packets == kSizeNames.front()) result.charts.emplace_back(chart(one));
  }
  result.conclusion = conclude(figures);
  return result;
}

}  // namespace zonesim

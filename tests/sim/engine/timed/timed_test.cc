// The timed engine as a whole. What it measures is never judged here, only what it did.
#include "sim/engine/timed/timed.h"

#include <criterion/criterion.h>
#include <sched.h>

#include <algorithm>
#include <utility>

#include "sim/engine/timed/item_sizes.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim {
namespace {

constexpr TimingOptions kBrief = {.samples = 2, .sample_ms = 1, .max_calls = 20'000};

// One packet a microsecond, from 16 subscribers.
class SteadyPackets : public PacketStream {
 public:
  explicit SteadyPackets(uint64_t count) : count_(count) {}

  std::span<const Packet> next() override {
    if (sent == count_) return {};
    packet_ = {sent * 1000, 1 + sent % 16, 0, 100, PacketKind::data, Direction::down, true};
    ++sent;
    return {&packet_, 1};
  }

  uint64_t sent = 0;

 private:
  uint64_t count_;
  Packet packet_{};
};

struct FixedTrace : TraceStream {
  void add(bool is_free, uint16_t cpu, uint16_t zone, uint32_t count = 1) {
    calls.push_back({calls.size(), 0, count, cpu, zone, is_free, count > 1, false});
  }
  std::span<const TraceCall> next() override {
    return std::span(calls).first(std::exchange(read, true) ? 0 : calls.size());
  }
  const std::vector<TraceZone>& zones() const override { return zone_list; }

  std::vector<TraceZone> zone_list = {{"z", 1}};
  std::vector<TraceCall> calls;
  bool read = false;
};

std::vector<PolicySpec> policies(std::initializer_list<const char*> texts) {
  std::vector<PolicySpec> specs;
  for (const char* text : texts) specs.push_back(parse_policy(text, 512));
  return specs;
}

bool has_note(const Timing& timing, const char* words) {
  return std::ranges::any_of(
      timing.notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

void expect_rows(const Timing& timing, size_t count) {
  cr_assert(timing.skipped.empty(), "%s", timing.skipped.c_str());
  cr_assert_eq(timing.policies.size(), count);
  cr_assert_eq(std::ranges::count_if(timing.policies, &TimedRow::fastest), 1);
  cr_assert(std::ranges::min(timing.policies, {}, &TimedRow::median_ns).fastest);
  cr_assert_not(timing.zone.fastest);
  std::vector<TimedRow> rows = timing.policies;
  rows.push_back(timing.zone);
  for (const TimedRow& row : rows) {
    cr_assert(0 < row.low_ns && row.low_ns <= row.median_ns && row.median_ns <= row.high_ns);
  }
}

TestSuite(timed, .timeout = 50);

Test(timed, every_shape_of_cache_replays_both_stacks_and_topologies) {
  const auto specs = policies({"adaptive", "adaptive:slot=none", "adaptive:slot=global", "uma",
                               "uma-2008", "uma-2008:slot=cpu", "uma-2008:slot=global",
                               "dpdk-22.11", "dpdk-26.07", "magazine", "none"});
  TimingOptions options = kBrief;
  options.samples = 1;
  for (const Stack stack : {Stack::netgraph, Stack::dpdk}) {
    for (const Topology topology : {Topology::run_to_completion, Topology::pipeline}) {
      SteadyPackets input(2000);
      const RouterOptions router = {.stack = stack, .cpus = 2, .topology = topology};
      const Timing timing = time_packets(input, router, specs, options);
      expect_rows(timing, specs.size());
      cr_assert_eq(timing.window_packets, 2000);
    }
  }
}

Test(timed, an_endless_input_is_read_only_as_far_as_the_window) {
  SteadyPackets input(UINT64_MAX);
  const Timing timing = time_packets(input, {.warm_up_ns = 5'000'000}, policies({"uma"}), kBrief);
  expect_rows(timing, 1);
  cr_assert_leq(timing.window_calls, kBrief.max_calls);
  cr_assert_eq(timing.window_packets, input.sent - 5000);
  // Under netgraph a packet allocates and frees four items.
  cr_assert_float_eq(1.0 * timing.window_calls / timing.window_packets, 8, 0.2);
}

Test(timed, one_core_that_need_not_be_the_first) {
  const int core = cores_to_time_on().back();
  cpu_set_t mask = {};
  CPU_SET(core, &mask);
  cr_assert_eq(sched_setaffinity(0, sizeof mask, &mask), 0);

  SteadyPackets input(1000);
  const Timing timing =
      time_packets(input, {.topology = Topology::pipeline}, policies({"uma"}), kBrief);
  expect_rows(timing, 1);
  cr_assert(timing.cores == std::vector{core});
  cr_assert_eq(timing.input_cpus, 4);
  cr_assert_eq(timing.modelled_cpus, 1);
  cr_assert(has_note(timing, "run-to-completion"));
}

Test(timed, nothing_to_time_is_said) {
  const auto specs = policies({"uma"});
  SteadyPackets no_packets(0);
  SteadyPackets few_packets(10);
  FixedTrace no_calls;
  FixedTrace one_huge_call;
  one_huge_call.add(false, 0, 0, kBrief.max_calls);
  for (const Timing& timing :
       {time_packets(no_packets, {}, specs, kBrief),
        time_packets(few_packets, {.warm_up_ns = kNsPerSecond}, specs, kBrief),
        time_trace(no_calls, specs, kBrief), time_trace(one_huge_call, specs, kBrief)}) {
    cr_assert_not(timing.skipped.empty());
    cr_assert(timing.policies.empty());
  }
}

Test(timed, a_traces_cpus_are_folded_and_its_warm_up_is_left_out) {
  FixedTrace trace;
  for (uint16_t i = 0; i < 600; ++i) trace.add(i % 2 == 1, i % 3 * 100, 0);
  TimingOptions options = kBrief;
  options.trace_warm_up_ns = 100;
  const Timing timing = time_trace(trace, policies({"adaptive", "dpdk-22.11"}), options);
  expect_rows(timing, 2);
  cr_assert_not(timing.per_packet);
  cr_assert_eq(timing.window_calls, 500);
  cr_assert_eq(timing.closing_calls, 0);
  cr_assert_eq(timing.input_cpus, 3);
  cr_assert_eq(timing.cores.size(), std::min<size_t>(3, cores_to_time_on().size()));
}

Test(timed, many_zones_of_huge_items_that_are_never_freed) {
  FixedTrace trace;
  trace.zone_list.assign(300, {"z", UINT32_MAX});
  for (uint16_t zone = 0; zone < 300; ++zone) trace.add(false, 0, zone, 10);
  const Timing timing = time_trace(trace, policies({"uma"}), kBrief);
  expect_rows(timing, 1);
  cr_assert_eq(timing.window_calls, 2 * 256);
  cr_assert(has_note(timing, "leaves out 44 calls"));
  cr_assert(has_note(timing, "items are smaller"));
  cr_assert(has_note(timing, "50% of the timed calls were added"));
}

Test(item_sizes, the_zone_that_takes_most_shrinks_first_and_only_to_a_cache_line) {
  TimedZone zones[] = {{4096, 8, false, 100}, {256, 8, false, 100}, {16, 8, false, 100}};
  cr_assert_not(shrink_to_fit(zones, 436'800));
  cr_assert(shrink_to_fit(zones, 130'000));
  cr_assert(zones[0].size == 1024 && zones[1].size == 256);
  cr_assert(shrink_to_fit(zones, 1));
  cr_assert(zones[0].size == 64 && zones[1].size == 64 && zones[2].size == 16);
}

}  // namespace
}  // namespace zonesim

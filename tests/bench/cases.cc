// The list of cases, and the seeded steps that drive them.
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "sim/base/random.h"
#include "sim/engine/stream/stream.h"
#include "sim/engine/timed/recorder.h"
#include "sim/input/input.h"
#include "sim/input/workload/workload.h"
#include "tests/bench/case.h"
#include "tests/bench/router_calls.h"

namespace bench {
namespace {

constexpr size_t kSteps = 1 << 16;  // more than a branch predictor learns

Case bursts(std::string name, size_t item_size, size_t threads) {
  return {.name = std::move(name),
          .pattern = Pattern::burst,
          .pools = {{item_size, kBurst * threads, threads}},
          .items_per_lap = kBurst * threads};
}

Case bulks(std::string name, std::vector<int16_t> lengths, size_t item_size = 256) {
  const uint64_t items = std::accumulate(lengths.begin(), lengths.end(), uint64_t{0});
  return {.name = std::move(name),
          .pattern = Pattern::bulk,
          .pools = {{item_size, kLongestBulk}},
          .steps = std::move(lengths),
          .items_per_lap = items};
}

Case fixed_bulks(std::string name, int16_t length, size_t item_size = 256) {
  return bulks(std::move(name), std::vector<int16_t>(256, length), item_size);
}

Case pairs(std::string name, size_t item_size) {
  return {.name = std::move(name),
          .pattern = Pattern::pair,
          .pools = {{item_size, 1}},
          .items_per_lap = kBurst};
}

Case pipeline(std::string name, size_t item_size) {
  return {.name = std::move(name),
          .pattern = Pattern::pipeline,
          .pools = {{item_size, (kHandOverBulks + 2) * kBurst, 2}},
          .items_per_lap = kBurst};
}

Case at_limit(std::string name, Pattern pattern, size_t percent_free) {
  constexpr size_t kLimit = 4096;
  return {.name = std::move(name),
          .pattern = pattern,
          .pools = {{.limit = kLimit}},
          .items_per_lap = kBurst,
          .left_free = kLimit * percent_free / 100};
}

std::vector<int16_t> random_lengths() {
  zonesim::Random random(1);
  std::vector<int16_t> lengths(kSteps);
  for (int16_t& length : lengths) length = static_cast<int16_t>(random.between(1, 64));
  return lengths;
}

// The depth of the queue starts and ends at zero.
Case shaper(std::string name, Pattern pattern, size_t item_size) {
  Case walk{.name = std::move(name), .pattern = pattern, .pools = {{item_size, kDeepestQueue}}};
  zonesim::Random random(2);
  for (size_t depth = 0; walk.steps.size() < kSteps || depth > 0;) {
    const bool closing = walk.steps.size() >= kSteps;
    const size_t step = std::min<size_t>(random.between(1, kBurst), closing ? depth : kBurst);
    const bool grows =
        !closing && depth + step <= kDeepestQueue && (step > depth || random.below(2) == 0);
    depth = grows ? depth + step : depth - step;
    walk.items_per_lap += grows ? step : 0;
    walk.steps.push_back(static_cast<int16_t>(grows ? step : -step));
  }
  return walk;
}

Case router(std::string name, const zonesim::Platform* stack) {
  const zonesim::RouterOptions options{.platform = stack, .cpus = 1};
  zonesim::Scenario scenario;
  scenario.router = options;
  zonesim::Recorder recorder(1, zonesim::kMaxWindowCalls);
  const auto pass = run_workload(*zonesim::find_workload(zonesim::kDefaultInput), 0, options.seed);
  emit_calls(*pass, scenario, zonesim::Delivery::full_batches,
             [&](const zonesim::CallBatch& batch) {
               recorder.add(batch);
               return recorder.full() ? zonesim::Receipt::enough : zonesim::Receipt::served;
             });

  const zonesim::Recording& recording = recorder.recording();
  Case replay{.name = std::move(name),
              .pattern = Pattern::router,
              .pools = {},
              .window = std::make_shared<zonesim::Window>(close_window(recording))};
  for (size_t zone = 0; zone < recording.input_zones.size(); ++zone) {
    replay.pools.push_back(
        {zones_of(options)[recording.input_zones[zone]].size, replay.window->peak_live[zone]});
  }
  if (replay.pools.size() != 1 && replay.pools.size() != kNetgraphZones)
    throw std::logic_error("the router has other zones than the benchmark knows");

  // A poll ends when the first zone has given a burst's worth of buffers.
  const zonesim::Program& lap = replay.window->lap[0];
  size_t buffers = 0;
  for (size_t next = 0; next < lap.size();) {
    const zonesim::Step step = lap[next];
    const size_t allocated = step.kind == zonesim::Step::alloc        ? 1
                             : step.kind == zonesim::Step::alloc_bulk ? step.value
                                                                      : 0;
    next += 1 + (step.kind >= zonesim::Step::alloc_bulk ? step.value : 0);
    replay.items_per_lap += allocated;
    if (step.zone == 0) buffers += allocated;
    if (buffers < kBurst && next < lap.size()) continue;
    replay.poll_ends.push_back(next);
    buffers = 0;
  }
  return replay;
}

}  // namespace

std::vector<Case> all_cases() {
  return {
      pairs("pair", 256),
      bursts("burst", 256, 1),
      fixed_bulks("bulk", kBurst),
      shaper("shaper", Pattern::shaper, 256),
      pipeline("pipeline", 256),
      pairs("pair-2048B", 2048),
      bursts("burst-2048B", 2048, 1),
      fixed_bulks("bulk-2048B", kBurst, 2048),
      shaper("shaper-2048B", Pattern::shaper, 2048),
      pipeline("pipeline-2048B", 2048),
      fixed_bulks("bulk-8", 8),
      fixed_bulks("bulk-16", 16),
      fixed_bulks("bulk-64", 64),
      fixed_bulks("bulk-128", 128),
      fixed_bulks("bulk-256", 256),
      bulks("bulk-random", random_lengths()),
      router("router-netgraph", &zonesim::kNetgraph),
      router("router-dpdk", &zonesim::kDpdk),
      at_limit("near-limit", Pattern::burst, 10),
      at_limit("refusal", Pattern::refusal, 0),
      bursts("2-threads", 256, 2),
      bursts("64-threads", 256, 64),
      shaper("p99.99", Pattern::slowest_call, 256),
  };
}

}  // namespace bench

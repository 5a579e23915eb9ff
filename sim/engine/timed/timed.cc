// Records a window, has every policy replay it, and states what was done.
#include "sim/engine/timed/timed.h"

#include <fmt/core.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <new>

#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/recorder.h"
#include "sim/engine/timed/sampling.h"
#include "sim/engine/timed/statistics.h"
#include "sim/engine/timed/subjects.h"
#include "sim/engine/trace/trace_driver.h"
#include "sim/router/router.h"

namespace zonesim {
namespace {

// Shares of the window below this go without a note.
constexpr double kNotablePercent = 5;

// Opens the window once the rings are full and any warm-up is over.
class RouterRecorder : public Recorder {
 public:
  RouterRecorder(const RouterOptions& router, uint32_t max_calls)
      : Recorder(router.cpus, max_calls), has_warm_up_(router.warm_up_ns > 0) {}

  void rings_filled() {
    if (!has_warm_up_) start();
  }
  void warmed_up() { start(); }

 private:
  bool has_warm_up_;
};

uint32_t usable_cores() { return std::min<size_t>(cores_to_time_on().size(), kMaxCpus); }

void note_share(Timing& timing, uint64_t part, uint64_t whole, std::string_view what) {
  if (100.0 * part < kNotablePercent * whole) return;
  timing.notes.push_back(fmt::format("{:.0f}% of the timed {}.", 100.0 * part / whole, what));
}

// `zones` are the input's, and lack their `items`.
Experiment prepare(const Recorder& recorder, std::span<const TimedZone> zones,
                   uint32_t most_capacity, const TimingOptions& options, Timing& timing) {
  const Recording& recording = recorder.recording();
  if (recording.calls.empty()) {
    throw CannotMeasure(recorder.full() ? "the first call is too large for the timed window"
                                        : "the input leaves no allocator calls to time");
  }
  Experiment experiment{.window = close_window(recording),
                        .zones = {},
                        .cores = cores_to_time_on(),
                        .least_sample = std::chrono::milliseconds(options.sample_ms)};
  experiment.cores.resize(recording.threads);
  for (size_t zone = 0; zone < recording.input_zones.size(); ++zone) {
    experiment.zones.push_back(zones[recording.input_zones[zone]]);
    experiment.zones.back().items =
        experiment.window.peak_live[zone] + uint64_t{most_capacity} * recording.threads;
  }

  if (shrink_to_fit(experiment.zones, kTimedBytes)) {
    timing.notes.push_back(
        fmt::format("The timed items are smaller than the input's, which need over {} MiB.",
                    kTimedBytes >> 20));
  }
  if (const uint64_t bytes = total_bytes(experiment.zones); bytes > 4 * kTimedBytes) {
    throw CannotMeasure(fmt::format("caches this large could hold {} MiB", bytes >> 20));
  }
  if (recording.calls_left_out > 0) {
    timing.notes.push_back(
        fmt::format("Only the first {} zones are timed, which leaves out {} calls.",
                    kMaxWindowZones, recording.calls_left_out));
  }
  note_share(timing, experiment.window.closing_calls, experiment.window.calls,
             "calls were added, to let a window loop that ends with more or fewer live items");
  return experiment;
}

// `estimates` has the policies' and then Zone's.
void fill_rows(std::span<const Estimate> estimates, Timing& timing) {
  const auto policies = estimates.first(estimates.size() - 1);
  const size_t fastest = lowest_median(policies.empty() ? estimates : policies);
  std::vector<TimedRow> rows;
  for (size_t row = 0; row < estimates.size(); ++row) {
    const Estimate& estimate = estimates[row];
    rows.push_back({.median_ns = estimate.median,
                    .low_ns = estimate.low,
                    .high_ns = estimate.high,
                    .fastest = row == fastest && !policies.empty(),
                    .ties_with_fastest = row != fastest && ties(estimate, estimates[fastest])});
  }
  timing.zone = rows.back();
  rows.pop_back();
  if (std::ranges::any_of(rows, &TimedRow::ties_with_fastest)) {
    rows[fastest].ties_with_fastest = true;
  }
  timing.policies = std::move(rows);
  timing.confidence = estimates[0].confidence;
}

void measure(const Recorder& recorder, std::span<const TimedZone> zones,
             std::span<const PolicySpec> policies, const TimingOptions& options, Timing& timing) {
  uint32_t most_capacity = options.zone_capacity;
  for (const PolicySpec& policy : policies)
    most_capacity = std::max(most_capacity, policy.capacity);
  const Experiment experiment = prepare(recorder, zones, most_capacity, options, timing);
  timing.cores = experiment.cores;
  timing.window_calls = experiment.window.calls;
  timing.closing_calls = experiment.window.closing_calls;
  timing.samples = std::max(options.samples, 1U);
  timing.sample_ms = options.sample_ms;
  timing.zone_uses_rseq = uzone::uses_rseq();

  const uint64_t units = timing.per_packet ? timing.window_packets : timing.window_calls;
  const auto sample = [&](size_t row) {
    const double lap_ns = row < policies.size() ? sample_cache(experiment, policies[row])
                                                : sample_zone(experiment, options.zone_capacity);
    return lap_ns / static_cast<double>(units);
  };
  fill_rows(interleave(policies.size() + 1, timing.samples, sample), timing);
}

// A machine that cannot take the measurement must not cost the user the counted results.
template <class Work>
Timing time_or_skip(bool per_packet, const Work& work) {
  Timing timing;
  timing.per_packet = per_packet;
  try {
    work(timing);
  } catch (const CannotMeasure& reason) {
    timing.skipped = reason.what();
  } catch (const std::bad_alloc&) {
    timing.skipped = "there is too little memory";
  }
  return timing;
}

// Packets go in one at a time, so that none is counted whose calls the window lacks.
RouterStats record(PacketStream& input, const RouterOptions& options, RouterRecorder& recorder) {
  Router<RouterRecorder> router(options, recorder);
  for (auto packets = input.next(); !packets.empty(); packets = input.next()) {
    for (const Packet& packet : packets) {
      router.feed({&packet, 1});
      if (recorder.full()) return router.stats();
    }
  }
  router.finish();
  return router.stats();
}

void record(TraceStream& input, uint64_t warm_up_ns, Recorder& recorder) {
  TraceDriver<Recorder> driver(recorder);
  for (auto calls = input.next(); !calls.empty(); calls = input.next()) {
    for (const TraceCall& call : calls) {
      if (call.time_ns >= warm_up_ns) recorder.start();
      driver.play(call);
      if (recorder.full()) return;
    }
  }
}

}  // namespace

Timing time_packets(PacketStream& input, const RouterOptions& router,
                    std::span<const PolicySpec> policies, const TimingOptions& options) {
  return time_or_skip(/*per_packet=*/true, [&](Timing& timing) {
    RouterOptions modelled = router;
    modelled.cpus = std::min(router.cpus, usable_cores());
    timing.input_cpus = router.cpus;
    timing.modelled_cpus = modelled.cpus;
    if (is_pipelined(router) && !is_pipelined(modelled)) {
      timing.notes.emplace_back("With one core, the pipeline is timed as run-to-completion.");
    }

    RouterRecorder recorder(modelled, options.max_calls);
    const RouterStats stats = record(input, modelled, recorder);
    timing.window_packets = stats.offered_packets;
    if (stats.offered_packets == 0) throw CannotMeasure("the input leaves no packets to time");
    note_share(timing, stats.drops(), stats.offered_packets,
               "packets are dropped by the router, some before they cost a call");

    std::vector<TimedZone> zones;
    for (const ZoneSpec& zone : zones_of(modelled)) {
      zones.push_back({.size = zone.size, .align = zone.align, .zeroed = zone.zeroed, .items = 0});
    }
    measure(recorder, zones, policies, options, timing);
  });
}

Timing time_trace(TraceStream& input, std::span<const PolicySpec> policies,
                  const TimingOptions& options) {
  return time_or_skip(/*per_packet=*/false, [&](Timing& timing) {
    Recorder recorder(usable_cores(), options.max_calls);
    record(input, options.trace_warm_up_ns, recorder);
    timing.input_cpus = recorder.recording().input_cpus;
    timing.modelled_cpus = recorder.recording().threads;

    std::vector<TimedZone> zones;
    for (const TraceZone& zone : input.zones()) {
      zones.push_back({.size = std::clamp<uint32_t>(zone.item_size, sizeof(ItemHeader), 1 << 20),
                       .align = alignof(ItemHeader),
                       .zeroed = false,
                       .items = 0});
    }
    measure(recorder, zones, policies, options, timing);
  });
}

}  // namespace zonesim

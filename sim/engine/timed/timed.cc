// Records a window, has every policy replay it, and states what was done.
#include "sim/engine/timed/timed.h"

#include <fmt/core.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <functional>
#include <new>

#include "sim/base/host.h"
#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/recorder.h"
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

// Turns the recording into an experiment. `zones` are the input's zones, with `items` not yet set.
Experiment prepare(const Recorder& recorder, std::span<const TimedZone> zones,
                   const std::function<uint32_t(const TimedZone&)>& most_capacity, Timing& timing) {
  const Recording& recording = recorder.recording();
  if (recording.calls.empty()) {
    throw CannotMeasure(recorder.full() ? "the first call is too large for the timed window"
                                        : "the input leaves no allocator calls to time");
  }
  Experiment experiment{
      .window = close_window(recording), .zones = {}, .cores = cores_to_time_on()};
  experiment.cores.resize(recording.threads);
  for (size_t zone = 0; zone < recording.input_zones.size(); ++zone) {
    TimedZone& timed = experiment.zones.emplace_back(zones[recording.input_zones[zone]]);
    timed.items =
        std::max(timed.preallocated, experiment.window.peak_live[zone] +
                                         uint64_t{most_capacity(timed)} * recording.threads);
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

// Slabs double as a zone grows, and items are padded to their alignment.
size_t arena_bytes(std::span<const TimedZone> zones) {
  constexpr size_t kSlack = size_t{6} << 20;  // for a zone's last slab, and its alignment
  size_t bytes = 0;
  for (const TimedZone& zone : zones) {
    const size_t items = zone.items * (zone.size + zone.align - 1 - (zone.size - 1) % zone.align);
    bytes += items + items / 2 + std::min(kSlack, 4 * (items + zone.size) + (size_t{256} << 10));
  }
  return bytes;
}

// Chooses enough timed laps to fill `sample_time`, and enough warm-up laps to use every item of a
// preallocated pool once.
void choose_laps(Experiment& experiment, std::chrono::nanoseconds sample_time,
                 const std::function<double()>& lap_ns) {
  constexpr int kPilots = 3;
  constexpr uint64_t kMostWarmCalls = 4'000'000;
  for (int pilot = 0; pilot < kPilots; ++pilot) {
    const double elapsed_ns =
        std::max(lap_ns() / static_cast<double>(experiment.cores.size()), 1.0);
    experiment.warm_laps = experiment.laps =
        static_cast<uint64_t>(static_cast<double>(sample_time.count()) / elapsed_ns) + 1;
  }
  std::vector<uint64_t> allocs(experiment.zones.size());
  for (const Program& lap : experiment.window.lap) {
    for (const Step step : lap) allocs[step.zone] += step.kind == Step::alloc ? 1 : 0;
  }
  for (size_t zone = 0; zone < allocs.size(); ++zone) {
    const uint64_t round_the_pool =
        experiment.zones[zone].preallocated / std::max<uint64_t>(allocs[zone], 1) + 1;
    experiment.warm_laps = std::max(
        experiment.warm_laps, std::min(round_the_pool, kMostWarmCalls / experiment.window.calls));
  }
}

struct Subject {
  std::vector<PolicySpec> policies;  // by zone
  Through through = Through::cache;
  std::string why_not_deployable = {};
};

// The scenario's policies, and last the default one through Zone.
std::vector<Subject> subjects_of(const Scenario& scenario, const PolicyOfZone& policies,
                                 std::span<const TimedZone> zones) {
  std::vector<Subject> subjects(scenario.policies.size());
  for (size_t row = 0; row < subjects.size(); ++row) {
    Subject& subject = subjects[row];
    for (const TimedZone& zone : zones) {
      const std::string reason =
          subject.policies.emplace_back(policies(row, zone.name)).why_not_deployable();
      if (reason.empty()) continue;
      subject.through = Through::model;
      subject.why_not_deployable = reason;
    }
  }
  Subject& in_zone = subjects.emplace_back();
  in_zone.policies.assign(zones.size(),
                          parse_policy(kDefaultPolicy, std::max(scenario.capacity, 1U)));
  in_zone.through = Through::zone;
  return subjects;
}

void fill_rows(const PairedSamples& samples, std::span<const Subject> subjects, Timing& timing) {
  for (size_t row = 0; row + 1 < subjects.size(); ++row) {
    if (samples.ratio(row).value < samples.ratio(timing.fastest).value) timing.fastest = row;
  }
  for (size_t row = 0; row < subjects.size(); ++row) {
    TimedRow& timed = row + 1 < subjects.size() ? timing.policies.emplace_back() : timing.zone;
    timed.elapsed = samples.time(row);
    timed.cpu_ns = timed.elapsed.median * static_cast<double>(timing.cores.size());
    timed.ratio = samples.ratio(row);
    timed.to_fastest = samples.ratio(row, timing.fastest);
    timed.rounds = samples.rounds(row);
    timed.why_not_deployable = subjects[row].why_not_deployable;
  }
  timing.elapsed = samples.elapsed();
  timing.time_to_settle = samples.time_to_settle();
}

void measure(const Recorder& recorder, std::span<const TimedZone> zones, const Scenario& scenario,
             const PolicyOfZone& policies, const TimingOptions& options, Timing& timing) {
  const auto most_capacity = [&](const TimedZone& zone) {
    uint32_t most = scenario.capacity;
    for (size_t row = 0; row < scenario.policies.size(); ++row)
      most = std::max<uint32_t>(most, policies(row, zone.name).capacity);
    return most;
  };
  Experiment experiment = prepare(recorder, zones, most_capacity, timing);
  const std::vector<Subject> subjects = subjects_of(scenario, policies, experiment.zones);
  timing.cores = experiment.cores;
  timing.window_calls = experiment.window.calls;
  timing.closing_calls = experiment.window.closing_calls;
  timing.precision = options.plan.precision;
  timing.sample_time = options.sample_time;
  timing.zone_uses_rseq = uzone::uses_rseq();
  timing.cycles_per_ns = cycles_per_ns(experiment.cores.front());

  Arena arena(arena_bytes(experiment.zones));
  const auto lap_ns = [&](size_t row, size_t round) {
    return sample_lap(experiment, subjects[row].policies, subjects[row].through, arena, round);
  };
  choose_laps(experiment, options.sample_time, [&] { return lap_ns(0, 0); });
  const uint64_t units = timing.per_packet ? timing.window_packets : timing.window_calls;
  const PairedSamples samples(subjects.size(), options.plan, [&](size_t row, size_t round) {
    return std::max(lap_ns(row, round), 1.0) / static_cast<double>(units * experiment.cores.size());
  });
  fill_rows(samples, subjects, timing);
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

// Feeds the router one packet at a time, so that the packet count stops where the recording does.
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

RouterOptions router_to_time(const RouterOptions& router) {
  constexpr uint64_t kHighestRate = 10'000'000'000;
  RouterOptions modelled = router;
  modelled.cpus = std::min<size_t>(router.cpus, core_count());
  const auto workers = [](const RouterOptions& one) {
    return one.cpus - (is_pipelined(one) ? 1 : 0);
  };
  if (router.steering != Steering::queue0) {
    modelled.service_rate_pps =
        std::min(router.service_rate_pps * workers(router) / workers(modelled), kHighestRate);
  }
  return modelled;
}

Timing time_packets(PacketStream& input, const Scenario& scenario, const PolicyOfZone& policies,
                    const TimingOptions& options) {
  return time_or_skip(/*per_packet=*/true, [&](Timing& timing) {
    const RouterOptions& router = scenario.router;
    const RouterOptions modelled = router_to_time(router);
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
      zones.push_back({.size = zone.size,
                       .align = zone.align,
                       .zeroed = zone.zeroed,
                       .items = 0,
                       .name = zone.name,
                       .touches = touches_of(scenario, zone),
                       .preallocated = scenario.preallocated(zone)});
    }
    measure(recorder, zones, scenario, policies, options, timing);
  });
}

Timing time_trace(TraceStream& input, const Scenario& scenario, const PolicyOfZone& policies,
                  const TimingOptions& options) {
  return time_or_skip(/*per_packet=*/false, [&](Timing& timing) {
    Recorder recorder(usable_cores(), options.max_calls);
    record(input, scenario.router.warm_up_ns, recorder);
    timing.input_cpus = recorder.recording().input_cpus;
    timing.modelled_cpus = recorder.recording().threads;

    std::vector<TimedZone> zones;
    for (const TraceZone& zone : input.zones()) {
      zones.push_back({.size = std::clamp<uint32_t>(zone.item_size, sizeof(ItemHeader), 1 << 20),
                       .align = alignof(ItemHeader),
                       .zeroed = false,
                       .items = 0,
                       .name = zone.name,
                       .touches = touches_of(scenario, zone),
                       .preallocated = scenario.preallocated(zone)});
    }
    measure(recorder, zones, scenario, policies, options, timing);
  });
}

}  // namespace zonesim

// Candidate loads, worked out from an input's rate and length and then tried in turn.
//
// Traffic that is merely short is only repeated, which keeps it the user's own.
//
// A CPU that frees what it allocates makes trips only when its queues swing by more than its cache
// holds. So the next candidates speed each copy of the traffic up until its bursts meet the
// shaper, and add copies until the router is about half busy. Traffic that is smooth or unshaped
// cannot be helped that way; the last resort is a pipeline, where every item passes through the
// depot.
#include "sim/commands/compare/suggest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/engine/counted/counted.h"
#include "sim/engine/counted/lightness.h"
#include "sim/input/workload/workload.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

// Work is counted in objects, since one call or one offloaded frame may have thousands.
constexpr double kObjects = 600'000;           // to aim for: a second or so of work
constexpr uint64_t kTrialObjects = 4'000'000;  // trips only grow, so a trial need go no further
constexpr uint64_t kSettlingTrips = 100;  // so few may come from the start alone, and not recur
constexpr double kUtilisation = 0.4;
constexpr double kBusyShare = 0.1;  // of the port rate
constexpr uint64_t kManySubscribers = 100;

struct Setting {
  const char* option;
  std::string value;
};
using Candidate = std::vector<Setting>;

// Two significant digits, as a person would type it.
std::string tidy(double value, double low, double high) {
  value = std::clamp(value, low, high);
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(value)));
  const double step = std::pow(10.0, -decimals);
  return fmt::format("{:.{}f}", std::round(value / step) * step,
                     value < 1 ? std::min(decimals, 6) : 0);
}

// Loops must fit the clock before --speed shortens them. A period is at most twice the duration,
// and tidy() may round up.
double most_loops(const InputSummary& input) {
  const uint64_t fitting = kMaxTimeNs / 3 / std::max<uint64_t>(input.duration_ns, 1);
  return static_cast<double>(std::clamp<uint64_t>(fitting, 1, kMaxLoops));
}

uint64_t trial_events(const InputSummary& input) {
  return kTrialObjects / objects_per_event(input);
}

// Packets or calls to aim for. A call makes one trip at most, so few large ones would not do.
double wanted_events(const InputSummary& input) {
  const uint64_t fewest = std::min(3 * kEnoughTrips, trial_events(input));
  return std::max(kObjects / static_cast<double>(objects_per_event(input)),
                  static_cast<double>(fewest));
}

std::string loops_for(const InputSummary& input, double events_per_loop) {
  return tidy(std::ceil(wanted_events(input) / events_per_loop), 1, most_loops(input));
}

// Scaling at which one copy of the traffic averages `copy_bps`, or as near as the router allows.
Candidate scaling(const InputSummary& input, const RouterOptions& router, double copy_bps) {
  const auto packets = static_cast<double>(input.traffic.packets);
  const double bits = std::max(8.0 * static_cast<double>(input.traffic.wire_bytes), packets);
  const auto port_bps = static_cast<double>(router.port_rate_bps);
  const double seconds = std::max(static_cast<double>(input.duration_ns) / 1e9, bits / port_bps);

  const uint32_t cpus = router.steering == Steering::queue0 ? 1 : receiving_cpus(router);
  const double cpu_bps = static_cast<double>(router.service_rate_pps) * cpus * bits / packets;
  const double total_bps = kUtilisation * std::min(port_bps, cpu_bps);
  const double plays = std::ceil(wanted_events(input) / packets);
  const double copies =
      std::clamp(std::floor(total_bps / copy_bps), std::ceil(plays / most_loops(input)), plays);
  const double speed = std::min(copy_bps, total_bps / copies) * seconds / bits;
  return {{"subscribers", tidy(copies, 1, kMaxSubscribers)},
          {"speed", tidy(speed, kMinSpeed, kMaxSpeed)},
          {"loop", loops_for(input, copies * packets)}};
}

// A workload is made to load the router as it is, so this only undoes the user's scaling.
Candidate unscaled_workload(const Scenario& scenario) {
  Candidate candidate;
  if (scenario.reading.subscribers != 0) {
    candidate.push_back(
        {"subscribers", std::to_string(find_workload(scenario.input)->subscribers)});
  }
  if (scenario.reading.speed != 1) candidate.push_back({"speed", "1"});
  return candidate;
}

// More of the same traffic, if a trial's worth of it should give enough trips.
std::optional<Candidate> repetition(const CountedRun& light) {
  const uint64_t trips = most_trips(light.results);
  if (trips < kSettlingTrips) return std::nullopt;
  const uint64_t most = trial_events(light.input) / light.input.delivered;
  if (most * trips < kEnoughTrips) return std::nullopt;
  const uint64_t times = std::min(most, 3 * kEnoughTrips / trips);
  return Candidate{{"loop", std::to_string(times * light.scenario.reading.loop)}};
}

std::vector<Candidate> for_packets(const CountedRun& light) {
  RouterOptions router = light.scenario.router;
  const uint64_t shaper = std::max(router.shaper_down_bps, router.shaper_up_bps);
  const auto copy_bps = static_cast<double>(shaper != 0 ? shaper : RouterOptions().shaper_down_bps);
  const bool is_workload = light.input.kind == InputKind::workload;
  std::vector<Candidate> candidates;
  // A capture of a busy link needs no scaling, only more time.
  const std::optional<double> offered_bps = light.results.front().router->offered_bps();
  if (!is_workload && light.input.traffic.subscribers >= kManySubscribers &&
      offered_bps > kBusyShare * static_cast<double>(router.port_rate_bps)) {
    const double per_loop =
        static_cast<double>(light.input.delivered) / light.scenario.reading.loop;
    candidates.push_back(
        {{"loop", tidy(static_cast<double>(trial_events(light.input)) / 2 / per_loop, 1,
                       most_loops(light.input))}});
  }
  if (is_workload) {
    candidates.push_back(unscaled_workload(light.scenario));
  } else if (shaper != 0 || is_pipelined(router)) {
    for (const double share : {0.5, 2.0})
      candidates.push_back(scaling(light.input, router, share * copy_bps));
  }

  const uint32_t cpus = std::exchange(router.cpus, std::max(router.cpus, 2u));
  router.topology = Topology::pipeline;
  Candidate pipeline =
      is_workload ? candidates.back() : scaling(light.input, router, copy_bps / 10);
  pipeline.push_back({"topology", "pipeline"});
  if (cpus != router.cpus) pipeline.push_back({"cpus", std::to_string(router.cpus)});
  candidates.push_back(pipeline);
  return candidates;
}

std::vector<Candidate> candidates_for(const CountedRun& light) {
  std::vector<Candidate> candidates;
  if (light.input.kind == InputKind::trace) {
    candidates = {{{"loop", loops_for(light.input, static_cast<double>(light.input.trace.calls))}}};
  } else {
    candidates = for_packets(light);
  }
  // The caches may be so large that they absorb every swing, so try smaller ones too.
  for (const uint32_t capacity : {Scenario().capacity, 32u}) {
    if (capacity >= light.scenario.capacity) continue;
    candidates.push_back(candidates.back());
    std::erase_if(candidates.back(),
                  [](const Setting& s) { return s.option == std::string_view("capacity"); });
    candidates.back().push_back({"capacity", std::to_string(capacity)});
  }
  // A warm-up chosen for the unscaled input may outlast the scaled one.
  if (light.scenario.router.warm_up_ns != 0) {
    for (Candidate& candidate : candidates) candidate.push_back({"warm-up", "0"});
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.empty(); });
  return candidates;
}

// A router that loses most of its packets is overrun, not loaded.
bool is_overrun(const CountedRun& run) {
  const std::optional<RouterStats>& router = run.results.front().router;
  return router && router->drops() > router->offered_packets / 4;
}

Suggestion suggestion_of(const Candidate& candidate) {
  Suggestion suggestion;
  for (const auto& [option, value] : candidate) {
    suggestion.words.insert(suggestion.words.end(), {fmt::format("--{}", option), value});
    const std::string name = option;
    if (name == "topology" || name == "capacity" || name == "cpus")
      suggestion.changes.push_back(name == "cpus" ? "CPUs" : name);
  }
  return suggestion;
}

// Empty if the input is still too light, or cannot be scaled so far.
std::optional<CountedRun> try_out(const Input& input, Scenario scenario,
                                  const Candidate& candidate) {
  try {
    for (const auto& [option, value] : candidate) set_option(scenario, option, value);
    scenario.keeps_timeline = scenario.models_lines = false;
    scenario.l2_size = scenario.llc_size = std::nullopt;
    CountedRun trial = run_counted(input, scenario, kTrialObjects);
    if (is_too_light(trial.results)) return std::nullopt;
    return trial;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace

Suggestion suggest_options(const Input& input, const CountedRun& light) {
  // Prefer plain repetition, even if the policies then tie: it is still the user's own traffic.
  if (const auto repeated = repetition(light)) {
    if (try_out(input, light.scenario, *repeated)) return suggestion_of(*repeated);
  }
  std::optional<Suggestion> second_best;
  for (const Candidate& candidate : candidates_for(light)) {
    Suggestion suggestion = suggestion_of(candidate);
    if (second_best && second_best->changes.size() < suggestion.changes.size()) break;
    const std::optional<CountedRun> trial = try_out(input, light.scenario, candidate);
    if (!trial) continue;
    const bool separates = trial->results.size() == 1 || separates_policies(trial->results);
    if (separates && !is_overrun(*trial)) return suggestion;
    if (!second_best) second_best = suggestion;
  }
  return second_best.value_or(Suggestion());
}

std::string on_suggestion(const Suggestion& suggestion) {
  const std::string light = "This input makes too few trips to compare policies by them. ";
  if (suggestion.words.empty()) return light + "No scaling that was tried makes enough.";
  if (suggestion.changes.empty())
    return light +
           "The suggested options give the same router more load, and made enough in a trial run.";
  return fmt::format(
      "{}No load that was tried makes enough on this router. The suggested options do, but they "
      "change its {}, and so answer another question.",
      light, list_words(suggestion.changes, "and"));
}

}  // namespace zonesim

// Feeds one pass over the input to a player per policy, and says what the user should know of it.
#include "sim/engine/counted/counted.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/engine/counted/players.h"
#include "sim/input/stream/packet_relay.h"
#include "sim/router/drivers.h"
#include "sim/router/zones.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

using Names = std::vector<std::string>;

// A budget of work needs only the usual buffer size.
uint64_t objects_in(const Packet& packet) { return chain_length(kBufferBytes, packet.wire_length); }
uint64_t objects_in(const TraceCall& call) { return std::max(call.count, 1U); }

// A batch may hold millions of objects, so one that would double the budget is cut.
template <class Stream, class Receiver>
void read_into(Stream& stream, uint64_t max_objects, Receiver receiver) {
  for (uint64_t objects = 0; objects < max_objects;) {
    const auto events = stream.next();
    if (events.empty()) break;
    size_t count = max_objects == kWholeInput ? events.size() : 0;
    while (count < events.size() && objects / 2 < max_objects)
      objects += objects_in(events[count++]);
    receiver(events.first(count));
  }
}

// A trace's players ask the stream for its zones, so they stay on the thread that reads it.
template <class Receiver>
void feed(TraceStream& stream, uint64_t max_objects, Receiver receiver) {
  read_into(stream, max_objects, receiver);
}

template <class Receiver>
void feed(PacketStream& stream, uint64_t max_objects, Receiver receiver) {
  PacketRelay relay(receiver);
  read_into(stream, max_objects, [&](std::span<const Packet> packets) { relay.send(packets); });
  relay.finish();
}

template <class Stream, class MakePlayer>
std::vector<PolicyResult> play(Stream& stream, const Scenario& scenario, uint64_t max_objects,
                               MakePlayer make_player) {
  std::vector<std::invoke_result_t<MakePlayer, PolicySpec>> players;
  players.reserve(scenario.policies.size());
  for (const std::string& text : scenario.policies)
    players.push_back(make_player(parse_policy(text, scenario.capacity)));

  feed(stream, max_objects, [&](auto events) {
    for (const auto& player : players) player->play(events);
  });

  std::vector<PolicyResult> results;
  results.reserve(players.size());
  for (const auto& player : players) results.push_back(player->finish());
  return results;
}

bool is_called(const TraceZone& zone, std::string_view name) { return zone.name == name; }

template <class Zones>
void check_limits(const Scenario& scenario, const Zones& zones) {
  Names names;
  for (const auto& zone : zones) names.emplace_back(zone.name);
  for (const ZoneLimit& limit : scenario.limits) {
    const auto is_meant = [&](const auto& zone) { return is_called(zone, limit.zone); };
    if (names.empty() || std::ranges::any_of(zones, is_meant)) continue;
    throw OptionError("limit", unknown_word("zone", limit.zone, names));
  }
}

void warn_of_unused_options(CountedRun& run) {
  Names unused;
  for (const ScenarioOption& option : scenario_options()) {
    // The input stage has its own warning for --subscribers.
    if (option.applies_to(run.input.kind) || option.name == "subscribers") continue;
    if (option.get(run.scenario) != option.get(Scenario())) unused.push_back("--" + option.name);
  }
  if (unused.empty()) return;
  run.warnings.push_back(
      fmt::format("an allocation trace needs no router model, so {} {} no effect",
                  list_words(unused, "and"), unused.size() == 1 ? "has" : "have"));
}

bool warm_up_outlasted_input(const CountedRun& run) {
  if (run.input.delivered == 0) return false;
  if (const auto& router = run.results.front().router) return router->warm_up_outlasted_input;
  return run.scenario.router.warm_up_ns > run.input.delivered_duration_ns;
}

// iflib picks the cluster's size from the MTU, before any frame arrives.
void warn_of_jumbo_frames(CountedRun& run) {
  const RouterOptions& options = run.scenario.router;
  const std::optional<RouterStats>& router = run.results.front().router;
  if (!router || router->chained == 0 || habit_of(options) != Habit::iflib) return;
  if (buffer_bytes(options) != kBufferBytes) return;
  run.warnings.push_back(fmt::format(
      "{} over 2,048 bytes: with such an MTU iflib uses page-size clusters (nmbjumbop) for "
      "every frame, so give --buffer-size 4096",
      plural(router->chained, "frame")));
}

void add_warnings(CountedRun& run) {
  run.warnings = run.input.warnings;
  warn_of_unused_options(run);
  warn_of_jumbo_frames(run);
  if (run.warm_up_outlasted_input) {
    const uint64_t warm_up_ns = run.scenario.router.warm_up_ns;
    run.warnings.push_back(fmt::format(
        "nothing was counted: the warm-up of {} outlasts the input's {}",
        rounded_duration(warm_up_ns), rounded_duration(run.input.delivered_duration_ns)));
  }
  for (const PolicyResult& result : run.results) {
    if (!result.cannot_start()) continue;
    run.warnings.push_back(fmt::format("{}: cannot start: rings need {}", result.policy.text,
                                       result.router->cannot_start_rings_need));
  }
}

void add_caveats(CountedRun& run) {
  const auto add = [&](const std::string& caveat) {
    if (std::count(run.caveats.begin(), run.caveats.end(), caveat) == 0)
      run.caveats.push_back(caveat);
  };
  for (const PolicyResult& result : run.results) {
    const PolicySpec& policy = result.policy;
    const uzone::internal::PolicyTraits& traits = policy.info->traits;
    if (traits.buckets == 2) {
      add("Two-bucket policies have fixed buckets here: their growth under lock contention is not "
          "modelled.");
    }
    for (const ZoneResult& zone : result.zones) {
      if (zone.counts.shortages == 0 || !policy.has_buckets()) continue;
      add(fmt::format(
          "Under {}, {} ran short {}. With recover=on a zone then keeps its caches stopped until a "
          "cacheful is free, and meanwhile every call is a trip.",
          policy.text, zone.name, plural(zone.counts.shortages, "time")));
    }
    if (policy.has_buckets() && policy.size == traits.max_size &&
        policy.capacity < run.scenario.capacity) {
      add(fmt::format("The size of {} stops at {}, so it holds less than --capacity.", traits.name,
                      traits.max_size));
    }
  }
}

}  // namespace

void validate(const Scenario& scenario) {
  validate(scenario.router);
  validate(scenario.reading);
  if (scenario.capacity > uzone::internal::kMaxCacheCapacity) {
    throw OptionError("capacity",
                      fmt::format("expected at most {} items, got {}",
                                  uzone::internal::kMaxCacheCapacity, scenario.capacity));
  }
  if (scenario.policies.empty()) throw OptionError("policy", "expected at least one");
  for (const std::string& text : scenario.policies) parse_policy(text, scenario.capacity);
}

CountedRun run_counted(const Input& input, const Scenario& scenario, uint64_t max_objects) {
  validate(scenario);
  CountedRun run;
  run.scenario = scenario;
  const std::unique_ptr<Pass> pass = input.open(scenario.reading);
  if (PacketStream* const packets = pass->packets()) {
    check_limits(scenario, zones_of(scenario.router));
    run.results = play(*packets, scenario, max_objects, [&](const PolicySpec& policy) {
      return make_packet_player(policy, scenario);
    });
  } else {
    TraceStream& calls = *pass->calls();
    run.results = play(calls, scenario, max_objects, [&](const PolicySpec& policy) {
      return make_trace_player(policy, scenario, calls);
    });
    // Only the whole trace tells which zones there are.
    if (max_objects == kWholeInput) check_limits(scenario, calls.zones());
  }
  run.input = pass->summary();
  run.warm_up_outlasted_input = warm_up_outlasted_input(run);
  add_warnings(run);
  add_caveats(run);
  return run;
}

uint64_t objects_per_event(const InputSummary& input) {
  const auto mean = [](uint64_t sum, uint64_t count) { return sum / std::max<uint64_t>(count, 1); };
  if (input.kind != InputKind::trace)
    return chain_length(kBufferBytes, mean(input.traffic.wire_bytes, input.traffic.packets));
  return std::max<uint64_t>(mean(input.trace.allocs + input.trace.frees, input.trace.calls), 1);
}

}  // namespace zonesim

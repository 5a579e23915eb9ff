// Feeds one pass over the input to a player per policy.
#include "sim/engine/counted/counted.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "sim/base/error.h"
#include "sim/base/host.h"
#include "sim/base/text.h"
#include "sim/base/thread_pool.h"
#include "sim/base/units.h"
#include "sim/engine/counted/failure_causes.h"
#include "sim/engine/counted/line_players.h"
#include "sim/engine/counted/players.h"
#include "sim/engine/counted/remarks.h"
#include "sim/input/stream/packet_relay.h"
#include "sim/router/domains.h"
#include "sim/router/zones.h"
#include "sim/scenario/policy_plugins.h"
#include "sim/scenario/preallocation.h"
#include "sim/scenario/touches.h"
#include "sim/scenario/zone_facts.h"

namespace zonesim {
namespace {

using Names = std::vector<std::string>;

// The work budget is approximate, so it assumes the usual buffer size.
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

// A player that has been made. It holds its zones until this is destroyed.
template <class Event>
struct Turn {
  std::function<void(std::span<const Event>)> play;
  std::function<void()> finish;
};

// Each makes one player. They finish in this order.
template <class Event>
using Turns = std::vector<std::function<Turn<Event>()>>;

template <class Event>
std::vector<Turn<Event>> start_all(const Turns<Event>& turns) {
  std::vector<Turn<Event>> players;
  for (const auto& start : turns) players.push_back(start());
  return players;
}

// Only the cache model is slow enough to be worth more threads, and only on a long batch. Its
// players are last in the list, and start first.
template <class Event>
void play_all(const std::vector<Turn<Event>>& players, const Scenario& scenario,
              std::span<const Event> events) {
  const bool is_slow = scenario.runs_cache_model() && scenario.policies.size() > 1 &&
                       events.size() >= PacketRelay::kChunkPackets;
  run_jobs(players.size(), is_slow ? core_count() : 1,
           [&](size_t job) { players[players.size() - 1 - job].play(events); });
  require_sound_plugins();
}

void play_packets(PacketStream& stream, const Scenario& scenario, uint64_t max_objects,
                  const Turns<Packet>& turns) {
  const std::vector<Turn<Packet>> players = start_all(turns);
  PacketRelay relay([&](std::span<const Packet> packets) { play_all(players, scenario, packets); });
  read_into(stream, max_objects, [&](std::span<const Packet> packets) { relay.send(packets); });
  relay.finish();
  for (const Turn<Packet>& player : players) player.finish();
}

// A trace's players ask the stream for its zones, so they stay on the thread that reads it.
void play_calls(TraceStream& stream, HeldCalls& held, const Scenario& scenario,
                uint64_t max_objects, const Turns<TraceCall>& turns) {
  std::vector<Turn<TraceCall>> players;
  const auto play = [&](std::span<const TraceCall> calls) { play_all(players, scenario, calls); };
  read_into(stream, max_objects, [&](std::span<const TraceCall> calls) {
    if (!players.empty()) return play(calls);
    if (held.hold(calls, turns.size())) return;
    players = start_all(turns);
    held.replay(play);
    held.clear();
  });
  for (const Turn<TraceCall>& player : players) player.finish();
  if (!players.empty()) return;
  for (const auto& start : turns) {
    players.clear();
    players.push_back(start());
    held.replay(play);
    players.front().finish();
  }
}

// If there are limits, an extra player runs without them. Its peaks explain the others' failures.
template <class Event, class MakePlayer, class MakeLinePlayer, class PlayTurns>
std::vector<PolicyResult> results_of(const Scenario& scenario, MakePlayer make_player,
                                     MakeLinePlayer make_line_player, PlayTurns play_turns) {
  Turns<Event> turns;
  const auto add = [&](auto make, auto finish) {
    turns.emplace_back([=] {
      const std::shared_ptr player = make();
      return Turn<Event>{[=](std::span<const Event> events) { player->play(events); },
                         [=] { finish(*player); }};
    });
  };
  std::vector<PolicyResult> results(scenario.policies.size());
  const auto policy = [&](size_t i) { return parse_policy(scenario.policies[i], scenario); };
  for (size_t i = 0; i < results.size(); ++i) {
    add([&, i] { return make_player(policy(i), scenario); },
        [&, i](Player<Event>& player) { results[i] = player.finish(); });
  }
  Scenario unlimited = scenario;
  unlimited.limits.clear();
  unlimited.preallocations.clear();
  unlimited.router.warm_up_ns = 0;
  unlimited.keeps_timeline = std::is_same_v<Event, TraceCall>;  // the router model cannot leak
  if (!scenario.limits.empty()) {
    add([&] { return make_player(parse_policy(kDefaultPolicy, Scenario().capacity), unlimited); },
        [&](Player<Event>& player) { explain_failures(scenario, player.finish(), results); });
  }
  for (size_t i = 0; i < results.size() && scenario.runs_cache_model(); ++i) {
    add([&, i] { return make_line_player(policy(i), scenario); },
        [&, i](LinePlayer<Event>& player) { player.finish(results[i]); });
  }
  play_turns(turns);
  return results;
}

bool is_called(const TraceZone& zone, std::string_view name) { return zone.name == name; }

template <class Zones>
void check_zone_names(const Scenario& scenario, const Zones& zones) {
  check_policy_zones(scenario, zones);
  Names names;
  for (const auto& zone : zones) names.emplace_back(zone.name);
  const auto check = [&](const char* option, const std::string& name) {
    const auto is_meant = [&](const auto& zone) { return is_called(zone, name); };
    if (names.empty() || std::ranges::any_of(zones, is_meant)) return;
    throw OptionError(option, unknown_word("zone", name, names));
  };
  for (const ZoneLimit& limit : scenario.limits) check("limit", limit.zone);
  for (const Preallocation& given : scenario.preallocations) {
    if (!given.zone.empty()) check("preallocate", given.zone);
  }
}

// "--l2-size 2" more likely lacks its unit than means two bytes.
void check_cache_size(const char* option, uint64_t bytes) {
  constexpr uint64_t kMostBytes = uint64_t{64} << 30;
  if (bytes >= kCacheLineBytes && bytes <= kMostBytes) return;
  throw OptionError(option, fmt::format("expected a size from 64B to 64GiB, such as 2MiB, got {}",
                                        plural(bytes, "byte")));
}

// Reads a trace once through, and places its CPUs.
TraceSummary look_ahead(const Input& input, Scenario& scenario) {
  InputOptions once = scenario.reading;
  once.loop = 1;
  const std::unique_ptr<Pass> pass = input.open(once);
  TraceStream& stream = *pass->calls();
  std::optional<uint32_t> highest_cpu;
  for (auto calls = stream.next(); !calls.empty(); calls = stream.next()) {
    for (const TraceCall& call : calls)
      highest_cpu = std::max<uint32_t>(highest_cpu.value_or(0), call.cpu);
  }
  place_cpus(scenario, highest_cpu.value_or(scenario.router.domains - 1));
  return pass->summary().trace;
}

bool warm_up_outlasted_input(const CountedRun& run) {
  if (run.input.delivered == 0) return false;
  if (const auto& router = run.results.front().router) return router->warm_up_outlasted_input;
  return run.scenario.router.warm_up_ns > run.input.delivered_duration_ns;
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
  check_cache_size("l2-size", scenario.l2_bytes());
  check_cache_size("llc-size", scenario.llc_bytes());
  if (scenario.policies.empty()) throw OptionError("policy", "expected at least one");
  for (const std::string& text : scenario.policies) parse_policy(text, scenario);
}

CountedRun run_counted(const Input& input, const Scenario& scenario, uint64_t max_objects) {
  validate(scenario);
  CountedRun run;
  run.scenario = scenario;
  const std::unique_ptr<Pass> pass = input.open(scenario.reading);
  if (PacketStream* const packets = pass->packets()) {
    check_domains_fit_cpus(scenario.router);
    check_zone_names(scenario, zones_of(scenario.router));
    run.results = results_of<Packet>(
        scenario, make_packet_player, make_packet_line_player,
        [&](const Turns<Packet>& turns) { play_packets(*packets, scenario, max_objects, turns); });
  } else {
    TraceStream& calls = *pass->calls();
    const TraceSummary whole =
        looks_ahead(scenario) ? look_ahead(input, run.scenario) : TraceSummary();
    HeldCalls held(calls);
    run.results = results_of<TraceCall>(
        run.scenario,
        [&](const PolicySpec& policy, const Scenario& own) {
          return make_trace_player(policy, own, held, whole);
        },
        [&](const PolicySpec& policy, const Scenario& own) {
          return make_trace_line_player(policy, own, held, whole);
        },
        [&](const Turns<TraceCall>& turns) {
          play_calls(calls, held, run.scenario, max_objects, turns);
        });
    // Only the whole trace tells which zones there are.
    if (max_objects == kWholeInput) check_zone_names(scenario, calls.zones());
  }
  run.input = pass->summary();
  run.warm_up_outlasted_input = warm_up_outlasted_input(run);
  add_remarks(run);
  return run;
}

uint64_t objects_per_event(const InputSummary& input) {
  const auto mean = [](uint64_t sum, uint64_t count) { return sum / std::max<uint64_t>(count, 1); };
  if (input.kind != InputKind::trace)
    return chain_length(kBufferBytes, mean(input.traffic.wire_bytes, input.traffic.packets));
  return std::max<uint64_t>(mean(input.trace.allocs + input.trace.frees, input.trace.calls), 1);
}

}  // namespace zonesim

// Feeds one pass over the input to a player per policy.
#include "sim/engine/counted/counted.h"

#include <fmt/core.h>

#include <algorithm>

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

// If there are limits, an extra player runs without them. Its peaks explain the others' failures.
template <class Stream, class MakePlayer, class MakeLinePlayer>
std::vector<PolicyResult> play(Stream& stream, const Scenario& scenario, uint64_t max_objects,
                               MakePlayer make_player, MakeLinePlayer make_line_player) {
  std::vector<std::invoke_result_t<MakePlayer, PolicySpec, Scenario>> players;
  players.reserve(scenario.policies.size() + 1);
  for (const std::string& text : scenario.policies)
    players.push_back(make_player(parse_policy(text, scenario), scenario));
  std::vector<std::invoke_result_t<MakeLinePlayer, PolicySpec, Scenario>> line_players;
  for (const std::string& text : scenario.policies) {
    if (scenario.runs_cache_model())
      line_players.push_back(make_line_player(parse_policy(text, scenario), scenario));
  }
  Scenario unlimited = scenario;
  unlimited.limits.clear();
  unlimited.preallocations.clear();
  unlimited.router.warm_up_ns = 0;
  unlimited.keeps_timeline = std::is_same_v<Stream, TraceStream>;  // the router model cannot leak
  const bool has_limits = !scenario.limits.empty();
  if (has_limits)
    players.push_back(make_player(parse_policy(kDefaultPolicy, Scenario().capacity), unlimited));

  // Only the cache model is slow enough to be worth more threads, and only on a long batch.
  const size_t threads = line_players.size() > 1 ? core_count() : 1;
  feed(stream, max_objects, [&](auto events) {
    run_jobs(line_players.size() + players.size(),
             events.size() >= PacketRelay::kChunkPackets ? threads : 1, [&](size_t job) {
               if (job < line_players.size()) return line_players[job]->play(events);
               players[job - line_players.size()]->play(events);
             });
    require_sound_plugins();
  });

  std::vector<PolicyResult> results(scenario.policies.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = players[i]->finish();
  for (size_t i = 0; i < line_players.size(); ++i) line_players[i]->finish(results[i]);
  if (has_limits) explain_failures(scenario, players.back()->finish(), results);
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
    run.results =
        play(*packets, scenario, max_objects, make_packet_player, make_packet_line_player);
  } else {
    TraceStream& calls = *pass->calls();
    const TraceSummary whole =
        looks_ahead(scenario) ? look_ahead(input, run.scenario) : TraceSummary();
    run.results = play(
        calls, run.scenario, max_objects,
        [&](const PolicySpec& policy, const Scenario& own) {
          return make_trace_player(policy, own, calls, whole);
        },
        [&](const PolicySpec& policy, const Scenario& own) {
          return make_trace_line_player(policy, own, calls, whole);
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

// How each option is read into a scenario and written back.
#include "sim/scenario/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/router/domains.h"
#include "sim/router/drivers.h"
#include "sim/scenario/preallocation.h"

namespace zonesim {
namespace {

using Texts = std::vector<std::string>;

// The half of a ScenarioOption that depends on its type.
struct Binding {
  std::string placeholder;
  std::function<void(Scenario&, std::string_view)> set;
  std::function<OptionValue(const Scenario&)> get;
};

[[noreturn]] void refuse(std::string_view expected, std::string_view text) {
  throw UsageError(fmt::format("expected {}, got '{}'", expected, text));
}

template <class T = uint64_t>
T read(std::string_view text, Unit unit) {
  const std::optional<uint64_t> value = parse_quantity(text, unit);
  if (!value) refuse(describe(unit), text);
  if (*value > std::numeric_limits<T>::max())
    throw UsageError(fmt::format("{} is too large", text));
  return static_cast<T>(*value);
}

template <class Part, class T>
Binding quantity(Part Scenario::* part, T Part::* field, Unit unit = Unit::count) {
  const char* placeholder = unit == Unit::count         ? "N"
                            : unit == Unit::bytes       ? "BYTES"
                            : unit == Unit::nanoseconds ? "TIME"
                                                        : "RATE";
  return {placeholder,
          [=](Scenario& s, std::string_view text) { s.*part.*field = read<T>(text, unit); },
          [=](const Scenario& s) -> OptionValue {
            if (unit == Unit::count) return uint64_t{s.*part.*field};
            return format_quantity(s.*part.*field, unit);
          }};
}

// One of several values, each of which has a name.
template <class T, class Name>
Binding choice(T RouterOptions::* field, const std::vector<T>& values, const Name& name_of) {
  Texts names;
  for (const T& value : values) names.emplace_back(name_of(value));
  return {fmt::format("{}", fmt::join(names, "|")),
          [=](Scenario& s, std::string_view text) {
            const auto found = std::ranges::find(names, text);
            if (found == names.end()) throw UsageError(unknown_word("value", text, names));
            s.router.*field = values[found - names.begin()];
          },
          [=](const Scenario& s) { return std::string(name_of(s.router.*field)); }};
}

// The names are in the order of the enumerators.
template <class Enum>
Binding choice(Enum RouterOptions::* field, const Texts& names) {
  std::vector<Enum> values(names.size());
  for (size_t i = 0; i < names.size(); ++i) values[i] = static_cast<Enum>(i);
  return choice(field, values, [=](Enum value) { return names[static_cast<size_t>(value)]; });
}

// Wraps an option that follow_driver() reads or would set, so that the others follow it.
Binding followed(Binding binding, bool GivenOptions::* given = nullptr) {
  binding.set = [set = binding.set, given](Scenario& s, std::string_view text) {
    set(s, text);
    if (given != nullptr) s.router.given.*given = true;
    follow_driver(s.router);
  };
  return binding;
}

Binding stack() {
  return choice(&RouterOptions::platform, {kPlatforms.begin(), kPlatforms.end()},
                [](const Platform* platform) { return platform->name; });
}

Binding driver() {
  Binding binding = choice(&RouterOptions::driver, driver_names(), std::identity());
  binding.set = [set = binding.set](Scenario& s, std::string_view text) {
    // The platform that an earlier driver implied goes with it.
    if (has_driver(s.router) && !s.router.given.stack) s.router.platform = kPlatforms[0];
    set(s, text);
  };
  binding.get = [get = binding.get](const Scenario& s) {
    return has_driver(s.router) ? get(s) : OptionValue();
  };
  return binding;
}

Binding buffer_size() {
  Binding binding = quantity(&Scenario::router, &RouterOptions::buffer_size, Unit::bytes);
  binding.get = [](const Scenario& s) { return uint64_t{buffer_bytes(s.router)}; };
  return binding;
}

// A router option that the input stage needs as well.
Binding shared(uint64_t RouterOptions::* field, uint64_t InputOptions::* copy, Unit unit) {
  Binding binding = quantity(&Scenario::router, field, unit);
  binding.set = [=](Scenario& s, std::string_view text) {
    s.reading.*copy = s.router.*field = read(text, unit);
  };
  return binding;
}

Binding policies() {
  return {"NAME[:KEY=VALUE,...]",
          [](Scenario& s, std::string_view text) { s.policies.emplace_back(text); },
          [](const Scenario& s) { return s.policies; }};
}

Binding plugins() {
  return {"FILE.so", [](Scenario& s, std::string_view text) { s.plugins.emplace_back(text); },
          [](const Scenario& s) { return s.plugins; }};
}

Binding capacity() {
  return {
      "N",
      [](Scenario& s, std::string_view text) { s.capacity = read<uint32_t>(text, Unit::count); },
      [](const Scenario& s) { return uint64_t{s.capacity}; }};
}

Binding max_memory() {
  return {"BYTES",
          [](Scenario& s, std::string_view text) { s.max_memory = read(text, Unit::bytes); },
          [](const Scenario& s) { return format_quantity(s.max_memory, Unit::bytes); }};
}

Binding limits() {
  return {"ZONE=N",
          [](Scenario& s, std::string_view text) {
            const size_t equals = text.rfind('=');  // a trace's zone may have one in its name
            if (equals == std::string_view::npos) refuse("ZONE=N, such as mbuf=16384", text);
            ZoneLimit limit{std::string(text.substr(0, equals)),
                            read(text.substr(equals + 1), Unit::count)};
            std::erase_if(s.limits, [&](const ZoneLimit& old) { return old.zone == limit.zone; });
            s.limits.push_back(std::move(limit));
          },
          [](const Scenario& s) {
            Texts texts;
            for (const auto& [zone, items] : s.limits)
              texts.push_back(fmt::format("{}={}", zone, items));
            return texts;
          }};
}

Binding touch() {
  return {
      "BYTES",
      [](Scenario& s, std::string_view text) { s.touch_bytes = read<uint32_t>(text, Unit::bytes); },
      [](const Scenario& s) { return format_quantity(s.touch_bytes, Unit::bytes); }};
}

Binding cache_size(std::optional<uint64_t> Scenario::* field) {
  return {"BYTES", [=](Scenario& s, std::string_view text) { s.*field = read(text, Unit::bytes); },
          [=](const Scenario& s) {
            const std::optional<uint64_t> bytes = s.*field;
            return bytes ? OptionValue(format_quantity(*bytes, Unit::bytes)) : OptionValue();
          }};
}

// Reports leave out the usual one domain.
Binding domains() {
  Binding binding = quantity(&Scenario::router, &RouterOptions::domains);
  binding.get = [](const Scenario& s) {
    return s.router.domains == 1 ? OptionValue() : OptionValue(uint64_t{s.router.domains});
  };
  return binding;
}

Binding domain_list(DomainList RouterOptions::* field) {
  return {"D:D:...",
          [=](Scenario& s, std::string_view text) { s.router.*field = parse_domain_list(text); },
          [=](const Scenario& s) {
            const DomainList& list = s.router.*field;
            return list.empty() ? OptionValue() : OptionValue(format_domain_list(list));
          }};
}

Binding subscribers() {
  Binding binding = quantity(&Scenario::reading, &InputOptions::subscribers);
  binding.get = [](const Scenario& s) {
    return s.reading.subscribers == 0 ? OptionValue() : OptionValue(s.reading.subscribers);
  };
  return binding;
}

Binding speed() {
  return {"FACTOR",
          [](Scenario& s, std::string_view text) {
            const char* const begin = text.data();
            const char* const end = begin + text.size() - (text.ends_with('x') ? 1 : 0);
            const auto [stop, error] = std::from_chars(begin, end, s.reading.speed);
            if (error != std::errc() || stop != end) refuse("a factor such as 1000 or 0.5", text);
          },
          [](const Scenario& s) { return s.reading.speed; }};
}

Binding access_macs() {
  return {"MAC",
          [](Scenario& s, std::string_view text) {
            const std::optional<MacAddress> mac = parse_mac(text);
            if (!mac) refuse("an address such as 00:11:22:aa:bb:cc", text);
            s.reading.access_macs.push_back(*mac);
          },
          [](const Scenario& s) {
            Texts texts;
            for (const MacAddress mac : s.reading.access_macs) texts.push_back(format_mac(mac));
            return texts;
          }};
}

Binding filter() {
  return {"EXPRESSION", [](Scenario& s, std::string_view text) { s.reading.filter = text; },
          [](const Scenario& s) {
            return s.reading.filter.empty() ? OptionValue() : OptionValue(s.reading.filter);
          }};
}

Binding inner_filter() {
  return {"EXPRESSION", [](Scenario& s, std::string_view text) { s.reading.inner_filter = text; },
          [](const Scenario& s) {
            const std::string& text = s.reading.inner_filter;
            return text.empty() ? OptionValue() : OptionValue(text);
          }};
}

Binding subscriber_by() {
  return {"session|mac|vlan|address|prefix[:V4/V6]",
          [](Scenario& s, std::string_view text) {
            s.reading.subscriber_by = parse_subscriber_by(text);
          },
          [](const Scenario& s) { return format_subscriber_by(s.reading.subscriber_by); }};
}

Binding tunnels() {
  return {"auto|all|none",
          [](Scenario& s, std::string_view text) { s.reading.tunnels = parse_open_tunnels(text); },
          [](const Scenario& s) { return format_open_tunnels(s.reading.tunnels); }};
}

Binding duplicates() {
  return {"drop|keep",
          [](Scenario& s, std::string_view text) {
            if (text != "drop" && text != "keep") refuse("drop or keep", text);
            s.reading.keep_copies = text == "keep";
          },
          [](const Scenario& s) { return std::string(s.reading.keep_copies ? "keep" : "drop"); }};
}

Binding mtu() {
  Binding binding = quantity(&Scenario::reading, &InputOptions::mtu);
  binding.get = [](const Scenario& s) {
    return s.reading.mtu == 0 ? OptionValue() : OptionValue(s.reading.mtu);
  };
  return binding;
}

Binding later_files() {
  return {"FILE",
          [](Scenario& s, std::string_view text) { s.reading.later_files.emplace_back(text); },
          [](const Scenario& s) { return s.reading.later_files; }};
}

Binding shaper() {
  return {"DOWN/UP",
          [](Scenario& s, std::string_view text) {
            const auto rate = [](std::string_view part) {
              return parse_quantity(part == "none" ? "0" : part, Unit::bits_per_second);
            };
            // A rate may hold a slash of its own, as in 100Mbit/s.
            auto down = rate(text);
            auto up = down;
            for (size_t i = 0; i < text.size() && !(down && up); ++i) {
              if (text[i] != '/') continue;
              down = rate(text.substr(0, i));
              up = rate(text.substr(i + 1));
            }
            if (!down || !up)
              refuse("bit rates such as 100M/20M, one rate for both, or none", text);
            s.router.shaper_down_bps = *down;
            s.router.shaper_up_bps = *up;
          },
          [](const Scenario& s) {
            return format_quantity(s.router.shaper_down_bps, Unit::bits_per_second) + "/" +
                   format_quantity(s.router.shaper_up_bps, Unit::bits_per_second);
          }};
}

std::vector<ScenarioOption> make_table() {
  using R = RouterOptions;
  std::vector<ScenarioOption> table;
  OptionGroup group = OptionGroup::allocator;
  bool traces = true;
  const auto add = [&](const char* name, const Binding& binding, const char* help) {
    table.push_back({name, binding.placeholder, help, group, traces, binding.set, binding.get});
  };
  const auto router = [](auto field, Unit unit = Unit::count) {
    return quantity(&Scenario::router, field, unit);
  };

  add("policy", policies(),
      "A cache policy; keys: size, slot, depot, recover, cross. For one zone: KEY=VALUE@ZONE, or "
      "/ZONE=POLICY");
  add("plugin", plugins(), "Load a policy written in C; --policy then takes its name");
  add("capacity", capacity(), "Items per CPU, slot included, for a policy with no size");
  add("limit", limits(), "The most items that a zone may have, cached ones included");
  add("preallocate", {"[ZONE=]N", add_preallocation, preallocation_texts},
      "Items that a zone starts with; N alone is for every zone of buffers");
  add("touch", touch(), "Payload bytes that the stack reads and writes");
  add("l2-size", cache_size(&Scenario::l2_size),
      "Each CPU's L2 in the cache model; 1MiB if not given");
  add("llc-size", cache_size(&Scenario::llc_size),
      "The shared last-level cache in that model; 32MiB if not given");
  add("warm-up", router(&R::warm_up_ns, Unit::nanoseconds),
      "Simulated time before counting starts");
  add("max-memory", max_memory(), "Stop if the simulator itself needs more; 0 for no limit");
  add("domains", domains(), "NUMA domains, or sockets; 1 if not given");
  add("cpu-domains", domain_list(&R::cpu_domains),
      "Each CPU's domain, repeating, such as 0:1 or 0x8:1x8; equal blocks if not given");
  traces = false;
  add("nic-domains", domain_list(&R::nic_domains),
      "Each port's domain, repeating; the domains in turn if not given");
  traces = true;

  group = OptionGroup::input;
  add("speed", speed(), "Make arrivals this many times faster");
  add("loop", quantity(&Scenario::reading, &InputOptions::loop), "Play the input this many times");
  traces = false;
  add("subscribers", subscribers(), "Copies of a capture's traffic, or a workload's subscribers");
  add("then", later_files(), "A capture that follows INPUT; the same as a further INPUT word");
  add("filter", filter(), "Keep the frames that this tcpdump expression matches");
  add("inner-filter", inner_filter(), "The same, for what a mirror or tunnel carries");
  add("tunnels", tunnels(), "Which mirrors and tunnels to open; auto spares subscribers' VPNs");
  add("subscriber-by", subscriber_by(), "What tells a capture's subscribers apart");
  add("duplicates", duplicates(), "What to do with a packet that was captured more than once");
  add("mtu", mtu(), "Split IP packets longer than this, which offload merged");
  add("access-mac", access_macs(), "A concentrator's address: frames from it go downstream");
  add("port-rate",
      shared(&R::port_rate_bps, &InputOptions::port_bits_per_second, Unit::bits_per_second),
      "Each port's bit rate; it also spaces equal timestamps");
  add("seed", shared(&R::seed, &InputOptions::seed, Unit::count),
      "Seeds the workload, the copies' offsets and steering");

  group = OptionGroup::router;
  add("stack", followed(stack(), &GivenOptions::stack), "What a packet allocates");
  add("driver", followed(driver(), &GivenOptions::driver),
      "Refill and free as this NIC driver does; it also picks the stack");
  add("application", choice(&R::application, {"forward", "receive", "send"}),
      "Whether packets are forwarded, only received or only sent");
  add("pools", choice(&R::pools, {"shared", "port", "queue"}),
      "One dpdk pool a socket, or one for each port or RX queue");
  add("buffer-size", buffer_size(), "Frame bytes in one buffer; a longer frame takes a chain");
  add("cpus", router(&R::cpus), "Virtual CPUs");
  add("topology", choice(&R::topology, {"run-to-completion", "pipeline"}),
      "In a pipeline one CPU allocates and the others free");
  add("steering", choice(&R::steering, {"queue0", "session", "flow"}), "What picks a packet's CPU");
  add("ports", router(&R::ports), "Network ports");
  add("rx-ring", followed(router(&R::rx_ring)), "Buffers in an RX ring; one ring per port and CPU");
  add("tx-ring", followed(router(&R::tx_ring)), "Buffers in a TX ring; one ring per port and CPU");
  add("burst", router(&R::burst), "The most packets that one poll takes");
  add("rx-refill", followed(router(&R::rx_refill), &GivenOptions::rx_refill),
      "Buffers that an RX ring refills at a time");
  add("tx-free", followed(router(&R::tx_free), &GivenOptions::tx_free),
      "Sent buffers that a TX ring frees at a time");
  add("service-rate", router(&R::service_rate_pps, Unit::packets_per_second),
      "Packets that one CPU handles in a second");
  add("shaper", shaper(), "Each subscriber's bit rates; 0 or none for no shaper");
  add("shaper-burst", router(&R::shaper_burst_bytes, Unit::bytes),
      "The depth of a shaper's token bucket");
  add("queue", router(&R::queue), "Packets that may wait behind a shaper");
  add("idle", router(&R::idle_ns, Unit::nanoseconds), "Silence that ends a session");
  return table;
}

}  // namespace

std::span<const ScenarioOption> scenario_options() {
  static const std::vector<ScenarioOption> table = make_table();
  return table;
}

void set_option(Scenario& scenario, std::string_view name, std::string_view text) {
  Texts names;
  for (const ScenarioOption& option : scenario_options()) {
    names.push_back(option.name);
    if (option.name != name) continue;
    try {
      return option.set(scenario, text);
    } catch (const UsageError& error) {
      throw OptionError(option.name, error.what());
    }
  }
  throw UsageError(unknown_word("option", name, names));
}

std::vector<std::string> option_texts(const OptionValue& value) {
  if (const auto* number = std::get_if<uint64_t>(&value)) return {std::to_string(*number)};
  if (const auto* factor = std::get_if<double>(&value)) return {fmt::format("{}", *factor)};
  if (const auto* text = std::get_if<std::string>(&value)) return {*text};
  if (const auto* texts = std::get_if<Texts>(&value)) return *texts;
  return {};
}

}  // namespace zonesim

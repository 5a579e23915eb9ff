// Parses a policy and its keys.
#include "sim/scenario/policy_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/scenario/policy_list.h"

namespace zonesim {
namespace {

using Names = std::vector<std::string>;
using uzone::internal::PolicyTraits;

// Each list is in the order of its enumerators.
enum class Key : uint8_t { size, slot, depot, recover };
Names keys() { return {"size", "slot", "depot", "recover"}; }
Names slots() { return {"none", "cpu", "global"}; }
Names depots() { return {"lifo", "fifo"}; }
Names switches() { return {"off", "on"}; }

template <class T>
T choose(std::string_view kind, std::string_view word, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) throw UsageError(unknown_word(kind, word, names));
  return static_cast<T>(found - names.begin());
}

uint32_t read_size(std::string_view text, const PolicyTraits& traits) {
  const std::optional<uint64_t> size = parse_quantity(text, Unit::count);
  if (size && *size >= traits.min_size && *size <= traits.max_size) return *size;
  if (traits.max_size == 0) throw UsageError("this policy has no size");
  throw UsageError(fmt::format("expected a size from {} to {}, got '{}'", traits.min_size,
                               traits.max_size, text));
}

// Returns the size, if one was given.
std::optional<uint32_t> read_keys(std::string_view list, PolicySpec& spec) {
  std::optional<uint32_t> size;
  std::vector<Key> seen;
  for (size_t start = 0; start <= list.size();) {
    const std::string_view pair = list.substr(start, list.find(',', start) - start);
    start += pair.size() + 1;
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos)
      throw UsageError(fmt::format("expected key=value, got '{}'", pair));
    const std::string_view name = pair.substr(0, equals);
    const std::string_view value = pair.substr(equals + 1);
    const Key key = choose<Key>("key", name, keys());
    if (std::count(seen.begin(), seen.end(), key) != 0)
      throw UsageError(fmt::format("{} is given twice", name));
    seen.push_back(key);
    switch (key) {
      case Key::size:
        size = read_size(value, spec.info->traits);
        break;
      case Key::slot:
        spec.slot = choose<uzone::internal::SlotKind>(name, value, slots());
        break;
      case Key::depot:
        spec.depot = choose<uzone::internal::DepotOrder>(name, value, depots());
        break;
      case Key::recover:
        spec.recover = choose<bool>("recover value", value, switches());
        break;
    }
  }
  return size;
}

PolicySpec resolve(std::string_view text, uint32_t capacity) {
  const size_t colon = text.find(':');
  const auto& info =
      known_policies()[choose<size_t>("policy", text.substr(0, colon), policy_names())];
  const PolicyTraits& traits = info.traits;
  PolicySpec spec{std::string(text), &info, 0, traits.slot, traits.depot, traits.recover, 0};

  std::optional<size_t> size;
  if (colon != std::string_view::npos) size = read_keys(text.substr(colon + 1), spec);
  spec.picks_size = !size && traits.pick_size != nullptr;
  if (spec.picks_size) size = traits.max_size;
  if (!size) size = info.size_for(capacity, spec.slot);
  if (!size) {
    throw UsageError(fmt::format("needs a --capacity of at least {}",
                                 info.geometry(traits.min_size, spec.slot).capacity()));
  }
  spec.size = *size;
  spec.capacity = spec.geometry().capacity();
  return spec;
}

}  // namespace

PolicySpec PolicySpec::for_zone(const ZoneFacts& zone) const {
  PolicySpec spec = *this;
  if (!std::exchange(spec.picks_size, false)) return spec;
  spec.size = info->traits.pick_size(zone);
  spec.capacity = spec.geometry().capacity();
  return spec;
}

PolicySpec parse_policy(std::string_view text, uint32_t capacity) {
  try {
    return resolve(text, capacity);
  } catch (const UsageError& error) {
    throw OptionError("policy", std::string(text), error.what());
  }
}

std::string resolved_text(const PolicySpec& policy) {
  return fmt::format("{}:{}slot={},depot={},recover={}", policy.info->traits.name,
                     policy.picks_size ? "" : fmt::format("size={},", policy.size),
                     slots()[static_cast<size_t>(policy.slot)],
                     depots()[static_cast<size_t>(policy.depot)],
                     switches()[policy.recover ? 1 : 0]);
}

}  // namespace zonesim

// A policy's description, for choosing it by name.
#pragma once

#include <uzone/zone/cache/miss.h>

#include <memory>
#include <optional>

namespace uzone::internal {

struct PolicyInfo {
  PolicyTraits traits;
  std::string_view rule;  // the real name, if traits.name is an alias such as dpdk-23.11
  // `size` must be within the traits' range. To make a Backend, use ChosenPolicy::geometry()
  // instead, which adds the other keys.
  CacheGeometry (*geometry)(size_t size, SlotKind slot);
  std::unique_ptr<Policy> (*make_policy)();
  const Plugin* plugin = nullptr;

  // The largest size whose real capacity is at most `capacity`, if there is one.
  constexpr std::optional<size_t> size_for(size_t capacity, SlotKind slot,
                                           bool has_cross_bucket = false) const {
    const auto fits = [&](size_t size) {
      CacheGeometry sized = geometry(size, slot);
      sized.shape.has_cross_bucket = has_cross_bucket;
      return sized.capacity() <= capacity;
    };
    size_t low = traits.min_size;
    if (!fits(low)) return std::nullopt;
    for (size_t high = traits.max_size; low < high;) {
      const size_t middle = high - (high - low) / 2;
      if (fits(middle)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
};

template <class Rules>
constexpr PolicyInfo info_of(std::string_view name = Rules::kTraits.name) {
  PolicyTraits traits = Rules::kTraits;
  traits.name = name;
  return {.traits = traits,
          .rule = Rules::kTraits.name,
          .geometry = geometry_of<Rules>,
          .make_policy = []() -> std::unique_ptr<Policy> { return std::make_unique<Rules>(); }};
}

}  // namespace uzone::internal

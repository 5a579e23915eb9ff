// An owned cache with a given policy, and a policy's description for choosing it by name.
#pragma once

#include <uzone/zone/cache/any_policy.h>
#include <uzone/zone/cache/miss.h>
#include <uzone/zone/cache/owned_cache.h>

#include <memory>
#include <optional>

namespace uzone::internal {

// `backend` must have been made with the geometry of a ChosenPolicy for this Policy.
template <class Policy>
class PolicyCache final : public OwnedCache {
 public:
  explicit PolicyCache(Backend& backend) : OwnedCache(backend) {}

 private:
  bool alloc_slow(std::span<void*> out) override {
    return Miss(backend_, front_).alloc_owned(policy_, out);
  }
  void free_slow(std::span<void* const> items) override {
    Miss(backend_, front_).free_owned(policy_, items);
  }

  Policy policy_;
};

struct PolicyInfo {
  PolicyTraits traits;
  std::string_view rule;  // the real name, if traits.name is an alias such as dpdk-23.11
  // `size` must be within the traits' range. To make a Backend, use ChosenPolicy::geometry()
  // instead, which adds the other keys.
  CacheGeometry (*geometry)(size_t size, SlotKind slot);
  std::unique_ptr<OwnedCache> (*make_cache)(Backend& backend);
  std::unique_ptr<AnyPolicy> (*make_policy)();
  const Plugin* plugin = nullptr;

  // The largest size whose real capacity is at most `capacity`, if there is one.
  constexpr std::optional<size_t> size_for(size_t capacity, SlotKind slot,
                                           bool sorts = false) const {
    const auto fits = [&](size_t size) {
      CacheGeometry sized = geometry(size, slot);
      sized.shape.sorts = sorts;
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

template <class Policy>
constexpr PolicyInfo info_of(std::string_view name = Policy::kTraits.name) {
  PolicyTraits traits = Policy::kTraits;
  traits.name = name;
  return {.traits = traits,
          .rule = Policy::kTraits.name,
          .geometry = geometry_of<Policy>,
          .make_cache = [](Backend& backend) -> std::unique_ptr<OwnedCache> {
            return std::make_unique<PolicyCache<Policy>>(backend);
          },
          .make_policy = []() -> std::unique_ptr<AnyPolicy> {
            return std::make_unique<AnyPolicyOf<Policy>>();
          }};
}

}  // namespace uzone::internal

// A policy with a value for every key, and the text that chooses one:
//
//   NAME[:KEY=VALUE[@ZONE],...][/ZONE=NAME[:KEY=VALUE,...]]...
#pragma once

#include <uzone/zone/cache/policy_info.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace uzone::internal {

struct ChosenPolicy {
  const PolicyInfo* info = nullptr;
  uint32_t size = 0;  // the `size` key, whose meaning depends on the policy
  SlotKind slot = {};
  DepotOrder depot = {};
  bool recover = false;
  bool names_recover = false;  // the text gave `recover` explicitly
  bool cross = false;  // the `cross` key: use a cross bucket if there are several NUMA domains
  bool has_cross_bucket = false;  // `cross` is on, and the zone does have several domains
  uint32_t capacity = 0;          // the most items that one CPU can hold, its slot included
  uint32_t refill = 0;            // in items, for a policy that has levels
  uint32_t flush = 0;
  // The policy picks a size for each zone. Until pick_size() is called, `size` is the largest that
  // it might pick.
  bool picks_size = false;
  bool picked_size = false;  // `size` was set by pick_size()

  void pick_size(const ZoneFacts& zone);
  CacheGeometry geometry() const;
  bool has_buckets() const { return geometry().bucket_items != 0; }
  // Why Zone and Cache cannot run it. Empty if they can.
  std::string why_not_deployable() const;
};

struct ZonePolicy {
  std::string zone;
  ChosenPolicy policy;
};

struct PolicyChoices {
  ChosenPolicy usual;
  std::vector<ZonePolicy> exceptions;  // at most one a zone
};

// A policy without a `size` gets the largest that holds at most `capacity` items per CPU. Throws
// std::invalid_argument, whose message calls the capacity `capacity_name`.
PolicyChoices choose_policies(std::string_view text, size_t capacity,
                              std::string_view capacity_name, size_t domains = 1);

// With the keys spelt out, so that it reads back the same at any capacity. `cross` is left out
// where it is the policy's default.
std::string resolved_text(const PolicyChoices& choices);

}  // namespace uzone::internal

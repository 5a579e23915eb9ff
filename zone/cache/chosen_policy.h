// A policy with a value for every key, and the text that chooses one:
//
//   NAME[:KEY=VALUE[@ZONE],...][/ZONE=NAME[:KEY=VALUE,...]]...
#pragma once

#include <uzone/zone/cache/policy_cache.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace uzone::internal {

struct ChosenPolicy {
  const PolicyInfo* info = nullptr;
  uint32_t size = 0;  // the policy's own knob
  SlotKind slot = {};
  DepotOrder depot = {};
  bool recover = false;
  bool names_recover = false;  // the text has that key
  bool cross = false;          // it has a cross bucket wherever there are several NUMA domains
  bool sorts = false;          // and there are
  uint32_t capacity = 0;       // the most items that one CPU can hold, its slot included
  uint32_t refill = 0;         // in items, for a policy that has levels
  uint32_t flush = 0;
  bool picks_size = false;   // for each zone; until pick_size(), `size` is the largest it can pick
  bool picked_size = false;  // pick_size() has done so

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

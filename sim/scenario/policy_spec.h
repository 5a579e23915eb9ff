// A policy as the user writes it, name[:key=value,...], resolved to what an engine needs.
#pragma once

#include <uzone/zone/cache/policy_cache.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace zonesim {

using uzone::internal::ZoneFacts;

struct PolicySpec {
  std::string text;  // as given
  const uzone::internal::PolicyInfo* info = nullptr;
  uint32_t size = 0;  // the policy's own knob
  uzone::internal::SlotKind slot = {};
  uzone::internal::DepotOrder depot = {};
  bool recover = false;
  uint32_t capacity = 0;  // the most items that one CPU can hold, its slot included

  bool picks_size = false;  // for each zone; until for_zone(), `size` is the largest it can pick

  PolicySpec for_zone(const ZoneFacts& zone) const;
  uzone::internal::CacheGeometry geometry() const { return info->geometry(size, slot); }
  bool has_buckets() const { return geometry().bucket_items != 0; }
};

inline constexpr const char* kDefaultPolicy = "adaptive";  // the one that Zone has

// A policy without a `size` gets the largest that holds at most `capacity` items per CPU.
// Throws UsageError.
PolicySpec parse_policy(std::string_view text, uint32_t capacity);

// The same policy with every key spelt out.
std::string resolved_text(const PolicySpec& policy);

}  // namespace zonesim

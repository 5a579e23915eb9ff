// The policies that can be chosen by name.
#pragma once

#include <uzone/zone/cache/policy_info.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uzone::internal {

inline constexpr const char* kDefaultPolicy = "adaptive";

// Those that are built in.
std::span<const PolicyInfo> known_policies();

// These include the plug-ins that have been added. Null for an unknown name.
const PolicyInfo* find_policy(std::string_view name);
std::vector<std::string> policy_names();

}  // namespace uzone::internal

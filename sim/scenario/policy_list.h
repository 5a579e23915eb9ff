// The policies that the simulator knows.
#pragma once

#include <uzone/zone/cache/policy_cache.h>

#include <span>
#include <string>
#include <vector>

namespace zonesim {

std::span<const uzone::internal::PolicyInfo> known_policies();
std::vector<std::string> policy_names();

// What is compared when the user names no policy.
std::vector<std::string> default_policies();

}  // namespace zonesim

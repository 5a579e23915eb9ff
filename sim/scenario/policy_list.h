// The policies that the simulator knows, which are the library's.
#pragma once

#include <uzone/zone/cache/policy_list.h>

#include <string>
#include <vector>

#include "sim/router/platforms.h"

namespace zonesim {

using uzone::internal::known_policies;
using uzone::internal::policy_names;

// What is compared when the user names no policy.
inline std::vector<std::string> default_policies(const Platform& platform) {
  return {platform.rivals.begin(), platform.rivals.end()};
}

}  // namespace zonesim

// The policies that the simulator knows, which are the library's.
#pragma once

#include <uzone/zone/cache/policy_list.h>

#include <string>
#include <vector>

namespace zonesim {

using uzone::internal::known_policies;
using uzone::internal::policy_names;

// What is compared when the user names no policy.
inline std::vector<std::string> default_policies() {
  return {"adaptive", "adaptive:slot=none", "uma", "uma:slot=global", "dpdk-22.11", "dpdk-26.07"};
}

}  // namespace zonesim

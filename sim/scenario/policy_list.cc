// A new policy needs its header and one line here.
#include "sim/scenario/policy_list.h"

#include <uzone/zone/cache/policies/adaptive.h>
#include <uzone/zone/cache/policies/dpdk.h>
#include <uzone/zone/cache/policies/magazine.h>
#include <uzone/zone/cache/policies/none.h>
#include <uzone/zone/cache/policies/uma.h>

namespace zonesim {

std::span<const uzone::internal::PolicyInfo> known_policies() {
  using namespace uzone::internal;
  // clang-format off
  static constexpr PolicyInfo kPolicies[] = {
      info_of<Adaptive>(),
      info_of<Uma>(),
      info_of<Uma2008>(),
      info_of<FreeBsd14>(),
      info_of<Dpdk2111>("dpdk-16.11"),
      info_of<Dpdk2111>("dpdk-17.11"),
      info_of<Dpdk2111>("dpdk-18.11"),
      info_of<Dpdk2111>("dpdk-19.11"),
      info_of<Dpdk2111>("dpdk-20.11"),
      info_of<Dpdk2111>(),
      info_of<Dpdk2211>(),
      info_of<Dpdk2211>("dpdk-23.11"),
      info_of<Dpdk2211>("dpdk-24.11"),
      info_of<Dpdk2211>("dpdk-25.11"),
      info_of<Dpdk2607>(),
      info_of<Magazine>(),
      info_of<None>(),
  };
  // clang-format on
  return kPolicies;
}

std::vector<std::string> policy_names() {
  std::vector<std::string> names;
  for (const auto& policy : known_policies()) names.emplace_back(policy.traits.name);
  return names;
}

std::vector<std::string> default_policies() {
  return {"adaptive", "adaptive:slot=none", "uma", "uma:slot=global", "dpdk-22.11", "dpdk-26.07"};
}

}  // namespace zonesim

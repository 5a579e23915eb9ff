#include "sim/scenario/policy_spec.h"

#include <stdexcept>
#include <utility>

#include "sim/base/error.h"

namespace zonesim {

namespace {

const uzone::internal::ChosenPolicy& part_for(const PolicySpec& policy, const ZoneFacts& zone) {
  for (const std::string& name : zone.names) {
    for (const auto& exception : policy.exceptions) {
      if (exception.zone == name) return exception.policy;
    }
  }
  return policy;
}

}  // namespace

PolicySpec PolicySpec::before_sizing(const ZoneFacts& zone) const {
  PolicySpec spec{part_for(*this, zone), text};
  if (spec.has_cross_bucket && zone.placement.is_pool) {
    spec.has_cross_bucket = false;
    spec.capacity = spec.geometry().capacity();
  }
  return spec;
}

PolicySpec PolicySpec::for_zone(const ZoneFacts& zone) const {
  PolicySpec spec = before_sizing(zone);
  spec.pick_size({zone.item_size, zone.limit, zone.cpus, zone.placement.depots()});
  return spec;
}

std::vector<uzone::internal::ChosenPolicy> PolicySpec::parts() const {
  std::vector<ChosenPolicy> all = {*this};
  for (const auto& exception : exceptions) all.push_back(exception.policy);
  return all;
}

std::string PolicySpec::why_not_deployable() const {
  for (const ChosenPolicy& part : parts()) {
    if (std::string reason = part.why_not_deployable(); !reason.empty()) return reason;
  }
  return {};
}

PolicySpec parse_policy(std::string_view text, uint32_t capacity, uint32_t depots) {
  try {
    auto [usual, exceptions] =
        uzone::internal::choose_policies(text, capacity, "--capacity", depots);
    return {usual, std::string(text), std::move(exceptions)};
  } catch (const std::invalid_argument& error) {
    throw OptionError("policy", std::string(text), error.what());
  }
}

std::string resolved_text(const PolicySpec& policy) {
  return uzone::internal::resolved_text({policy, policy.exceptions});
}

}  // namespace zonesim

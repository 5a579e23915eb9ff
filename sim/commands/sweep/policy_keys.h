// Changes a key in a policy's text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/commands/sweep/axis.h"

namespace zonesim {

// A key for one zone is named KEY@ZONE, and written KEY=VALUE@ZONE.
std::string without_key(const std::string& policy, const std::string& key);
std::string with_key(const std::string& policy, const std::string& key, const std::string& value);

// Empty if the policy has the axis's key. One that has it may still
// refuse some of the values.
std::optional<std::string> why_key_is_lacking(const std::string& policy, const SweepAxis& axis,
                                              uint32_t capacity);

}  // namespace zonesim

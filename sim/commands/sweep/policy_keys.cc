#include "sim/commands/sweep/policy_keys.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {
namespace {

std::string with_pair(const std::string& policy, const std::string& pair) {
  return policy + (policy.find(':') == std::string::npos ? ":" : ",") + pair;
}

}  // namespace

std::string without_key(const std::string& policy, const std::string& key) {
  std::string kept = policy.substr(0, policy.find(':'));
  for (size_t start = kept.size() + 1; start <= policy.size();) {
    const std::string pair = policy.substr(start, policy.find(',', start) - start);
    start += pair.size() + 1;
    if (pair.substr(0, pair.rfind('=')) != key) kept = with_pair(kept, pair);
  }
  return kept;
}

std::string with_key(const std::string& policy, const std::string& key, const std::string& value) {
  return with_pair(without_key(policy, key), key + "=" + value);
}

// A refusal that quotes the value is about the value, and not about the key.
std::optional<std::string> why_key_is_lacking(const std::string& policy, const SweepAxis& axis,
                                              uint32_t capacity) {
  std::string cause;
  for (const std::string& value : axis.given) {
    const std::string text = with_key(policy, axis.name, value);
    try {
      parse_policy(text, capacity);
      return std::nullopt;
    } catch (const UsageError& error) {
      cause = error.what();
    }
    const std::string lead = OptionError("policy", text, "").what();
    if (cause.starts_with(lead)) cause.erase(0, lead.size());
    if (cause.find("'" + value + "'") != std::string::npos) return std::nullopt;
  }
  return cause;
}

}  // namespace zonesim

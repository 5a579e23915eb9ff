#include "sim/commands/sweep/policy_keys.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {
namespace {

std::string with_pair(const std::string& policy, const std::string& pair) {
  return policy + (policy.find(':') == std::string::npos ? ":" : ",") + pair;
}

// Outside the quotes of a zone's name. The text's size if there is none.
size_t find_mark(const std::string& text, char mark, size_t start = 0) {
  bool is_quoted = false;
  for (size_t at = start; at < text.size(); ++at) {
    if (text[at] == mark && !is_quoted) return at;
    is_quoted = is_quoted != (text[at] == '"');
  }
  return text.size();
}

// "slot@item", of "slot=cpu@item".
std::string key_of(const std::string& pair) {
  return pair.substr(0, pair.find('=')) + pair.substr(find_mark(pair, '@'));
}

}  // namespace

// What follows a slash is one zone's own policy, and stays.
std::string without_key(const std::string& policy, const std::string& key) {
  const std::string usual = policy.substr(0, find_mark(policy, '/'));
  std::string kept = usual.substr(0, usual.find(':'));
  for (size_t start = kept.size() + 1; start <= usual.size();) {
    const std::string pair = usual.substr(start, find_mark(usual, ',', start) - start);
    start += pair.size() + 1;
    if (key_of(pair) != key) kept = with_pair(kept, pair);
  }
  return kept + policy.substr(usual.size());
}

std::string with_key(const std::string& policy, const std::string& key, const std::string& value) {
  const std::string rest = without_key(policy, key);
  const size_t slash = find_mark(rest, '/');
  const size_t at = find_mark(key, '@');
  return with_pair(rest.substr(0, slash), key.substr(0, at) + "=" + value + key.substr(at)) +
         rest.substr(slash);
}

std::optional<std::string> why_key_is_lacking(const std::string& policy, const SweepAxis& axis,
                                              uint32_t capacity) {
  const std::string key = axis.name.substr(0, axis.name.find('@'));
  const PolicySpec spec = parse_policy(policy, capacity);
  // Spelt out, a policy shows all its keys: but a size that it picks, or that can only be 0.
  const bool has_key = key == "size"
                           ? spec.info->traits.max_size != 0
                           : resolved_text(spec).find("," + key + "=") != std::string::npos ||
                                 resolved_text(spec).find(":" + key + "=") != std::string::npos;
  if (has_key) return std::nullopt;
  return "it has no key '" + key + "'";
}

}  // namespace zonesim

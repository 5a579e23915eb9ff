#include "sim/commands/sweep/policy_keys.h"

#include <algorithm>
#include <vector>

#include "sim/base/text.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim {
namespace {

std::string with_pair(const std::string& policy, const std::string& pair) {
  return policy + (policy.find(':') == std::string::npos ? ":" : ",") + pair;
}

// Finds `mark` outside the quotes of a zone's name. Returns the text's size if there is none.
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

// Spelt out, a policy shows all its keys: but a size that it picks or that can only be 0, and the
// usual `cross`.
std::vector<std::string> keys_of(const PolicySpec& spec) {
  std::vector<std::string> keys;
  if (spec.info->traits.max_size != 0) keys.emplace_back("size");
  const std::string text = resolved_text(spec);
  const std::string usual = text.substr(0, find_mark(text, '/'));
  for (size_t mark = find_mark(usual, ':'); mark < usual.size();
       mark = find_mark(usual, ',', mark + 1)) {
    std::string key = usual.substr(mark + 1, usual.find('=', mark) - mark - 1);
    if (key != "size" && std::ranges::find(keys, key) == keys.end()) keys.push_back(std::move(key));
  }
  if (std::ranges::find(keys, "cross") == keys.end()) keys.emplace_back("cross");
  return keys;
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
  const std::vector<std::string> keys = keys_of(parse_policy(policy, capacity));
  if (std::ranges::find(keys, key) != keys.end()) return std::nullopt;
  return unknown_word("key", key, keys);
}

}  // namespace zonesim

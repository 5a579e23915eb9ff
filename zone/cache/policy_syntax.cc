#include <uzone/zone/cache/policy_syntax.h>

#include <algorithm>
#include <stdexcept>

namespace uzone::internal {
namespace {

constexpr const char* kQuoteHint = "; a zone's name with ',', '/' or '=' goes in double quotes";

[[noreturn]] void fail(const std::string& cause) { throw std::invalid_argument(cause); }

template <class Value>
Value* find(std::vector<std::pair<std::string, Value>>& pairs, const std::string& name) {
  for (auto& [key, value] : pairs) {
    if (key == name) return &value;
  }
  return nullptr;
}

class Splitter {
 public:
  explicit Splitter(std::string_view text) : rest_(text) {}

  WrittenPolicies split() {
    all_.usual = policy(/*is_usual=*/true);
    for (auto& [zone, own] : all_.exceptions) {
      own.name = all_.usual.name;
      for (const auto& key : all_.usual.keys) {
        if (find(own.keys, key.first) == nullptr) own.keys.push_back(key);
      }
    }
    while (skip('/')) {
      const std::string part(rest_);
      const std::string name = zone("=");
      if (!skip('=')) fail("expected ZONE=POLICY after '/', got '" + part + "'" + kQuoteHint);
      if (find(all_.exceptions, name) != nullptr) fail("zone '" + name + "' is given two policies");
      all_.exceptions.emplace_back(name, policy(/*is_usual=*/false));
    }
    return all_;
  }

 private:
  WrittenPolicy policy(bool is_usual) {
    WrittenPolicy written{until(":/")};
    if (written.name.find('@') != std::string::npos)
      fail("'@' follows a key, as in uma:slot=cpu@item; a policy is given as in uma/item=adaptive");
    if (!skip(':')) return written;
    do {
      const std::string pair = until(",/@");
      const size_t equals = pair.find('=');
      if (equals == std::string::npos) {
        fail("expected key=value, got '" + pair + "'" +
             (is_usual && !all_.exceptions.empty() ? kQuoteHint : ""));
      }
      const std::string key = pair.substr(0, equals);
      WrittenPolicy* owner = &written;
      if (skip('@')) {
        if (!is_usual) fail("a policy after '/' is for one zone already, so its keys take no '@'");
        owner = &exception_for(zone(",/"));
      }
      if (find(owner->keys, key) != nullptr) fail(key + " is given twice");
      owner->keys.emplace_back(key, pair.substr(equals + 1));
    } while (skip(','));
    return written;
  }

  WrittenPolicy& exception_for(const std::string& name) {
    WrittenPolicy* const known = find(all_.exceptions, name);
    return known != nullptr ? *known : all_.exceptions.emplace_back(name, WrittenPolicy()).second;
  }

  // Stops at one of `ends`, or at the end of the text.
  std::string zone(std::string_view ends) {
    std::string name;
    if (!skip('"')) {
      name = until(ends);
      if (name.empty()) fail("expected a zone's name after '@' or '/'");
      return name;
    }
    for (;; name += '"') {
      name += until("\"");
      if (!skip('"')) fail("a zone's name has no closing quote");
      if (!skip('"')) break;
    }
    const std::string extra = until(ends);
    if (!extra.empty()) fail("unexpected '" + extra + "' after a zone's closing quote");
    return name;
  }

  std::string until(std::string_view ends) {
    const std::string word(rest_.substr(0, rest_.find_first_of(ends)));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool skip(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  WrittenPolicies all_;
};

}  // namespace

WrittenPolicies split_policies(std::string_view text) { return Splitter(text).split(); }

std::string written_zone(std::string_view name) {
  if (!name.empty() && name.find_first_of(",/=\"") == name.npos) return std::string(name);
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace uzone::internal

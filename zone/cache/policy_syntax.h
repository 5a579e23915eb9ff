// Splits a policy's text into names, keys and zones, without asking what they mean.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace uzone::internal {

struct WrittenPolicy {
  std::string name;
  std::vector<std::pair<std::string, std::string>> keys = {};  // each at most once
};

struct WrittenPolicies {
  WrittenPolicy usual;
  // By zone. One that only has keys of its own gets the usual policy with those.
  std::vector<std::pair<std::string, WrittenPolicy>> exceptions = {};
};

// Throws std::invalid_argument.
WrittenPolicies split_policies(std::string_view text);

// A zone's name as the text takes it: in double quotes, with any of its own doubled, if need be.
std::string written_zone(std::string_view name);

}  // namespace uzone::internal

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
  // Policies for single zones, by name. A zone that appears only in KEY=VALUE@ZONE gets the usual
  // policy, with those keys changed.
  std::vector<std::pair<std::string, WrittenPolicy>> exceptions = {};
};

// Throws std::invalid_argument.
WrittenPolicies split_policies(std::string_view text);

// Writes a zone's name for a policy's text. If it needs quotes, it gets double quotes, and any
// inside it are doubled.
std::string written_zone(std::string_view name);

}  // namespace uzone::internal

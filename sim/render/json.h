// Renders a result for programs.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "sim/render/result.h"

namespace zonesim {

using Json = nlohmann::ordered_json;

template <class T>
Json nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const Value& value);
// `format`, `warnings`, every figure that has a key, and `doubts`.
Json json_of(const Result& result);

// ASCII only, so that no byte of the user's can act on a terminal or break a parser.
std::string render_json(const Json& json);

}  // namespace zonesim

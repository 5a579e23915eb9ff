// Renders a value for programs.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace zonesim {

using Json = nlohmann::ordered_json;

template <class T>
Json nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Without a fraction if it is whole.
Json plain_number(double value);

// ASCII only, so that no byte of the user's can act on a terminal or break a parser.
std::string render_json(const Json& json);

}  // namespace zonesim

#include "sim/render/json.h"

#include <type_traits>

namespace zonesim {
namespace {

void put(const Row& row, Json& object) {
  for (const Figure& figure : row) {
    if (figure.key.empty()) continue;
    Json* place = &object;
    std::string_view path = figure.key;
    for (size_t dot = 0; (dot = path.find('.')) != path.npos; path.remove_prefix(dot + 1))
      place = &(*place)[std::string(path.substr(0, dot))];
    (*place)[std::string(path)] = json_of(figure.value);
  }
}

Json object_of(const Row& row) {
  Json object = Json::object();
  put(row, object);
  return object;
}

}  // namespace

Json json_of(const Value& value) {
  const auto convert = []<class T>(const T& held) {
    Json json;
    if constexpr (std::is_same_v<T, Row>) {
      json = object_of(held);
    } else if constexpr (std::is_same_v<T, Table>) {
      json = Json::array();
      for (const Row& row : held) json.push_back(object_of(row));
    } else if constexpr (std::is_same_v<T, Value::List>) {
      json = Json::array();
      for (const Value& element : held) json.push_back(json_of(element));
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      json = held;
    }
    return json;
  };
  return std::visit(convert, value.held);
}

Json json_of(const Result& result) {
  constexpr int kFormat = 1;
  // A program that knows only of warnings must see the doubts too.
  std::vector<std::string> warnings = result.doubts;
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  Json json = {{"format", kFormat}, {"warnings", warnings}};
  put(result.verdict, json);
  for (const Result::Part& part : result.parts) {
    if (const Row* row = std::get_if<Row>(&part.content)) put(*row, json);
  }
  json["doubts"] = result.doubts;
  return json;
}

std::string render_json(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace zonesim

#include "sim/render/json.h"

#include <nlohmann/json.hpp>
#include <type_traits>

namespace zonesim {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Value& value);

void put(const Row& row, Json& object) {
  for (const Figure& figure : row) {
    if (figure.key.empty()) continue;
    Json* place = &object;
    std::string_view path = figure.key;
    if (path.starts_with('.')) {  // a literal_key()
      path.remove_prefix(1);
    } else {
      for (size_t dot = 0; (dot = path.find('.')) != path.npos; path.remove_prefix(dot + 1))
        place = &(*place)[std::string(path.substr(0, dot))];
    }
    (*place)[std::string(path)] = json_of(figure.value);
  }
}

Json object_of(const Row& row) {
  Json object = Json::object();
  put(row, object);
  return object;
}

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

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace

std::string render_json(const Result& result) {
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
  return dump(json, 2) + '\n';
}

std::string json_text(const Value& value) { return dump(json_of(value), -1); }

}  // namespace zonesim

#include "sim/render/csv.h"

#include <algorithm>

#include "sim/base/csv_field.h"

namespace zonesim {
namespace {

void flatten(const Json& object, const std::string& prefix, Json& flat) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      flatten(value, prefix + key + ".", flat);
    } else if (!value.is_array() || (!value.empty() && value.front().is_primitive())) {
      flat[prefix + key] = value;
    }
  }
}

// A key that is null in one row and an object in another needs only the object's columns.
std::vector<std::string> titles_of(const std::vector<Json>& rows) {
  std::vector<std::string> all;
  for (const Json& row : rows) {
    for (const auto& item : row.items()) {
      if (std::ranges::find(all, item.key()) == all.end()) all.push_back(item.key());
    }
  }
  std::vector<std::string> titles;
  for (const std::string& title : all) {
    const auto is_inside = [&](const std::string& other) { return other.starts_with(title + "."); };
    if (std::ranges::none_of(all, is_inside)) titles.push_back(title);
  }
  return titles;
}

std::string text_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::string text;
  for (const Json& element : value) text += (text.empty() ? "" : "; ") + text_of(element);
  return text;
}

std::string field(const Json& value) {
  return value.is_number() ? value.dump() : csv_field(spreadsheet_text(text_of(value)));
}

}  // namespace

std::string render_csv(const Rows& rows) {
  std::vector<Json> flat;
  for (const Json& object : rows.objects) flatten(object, "", flat.emplace_back(Json::object()));
  Json blank = Json::object();
  flatten(rows.blank, "", blank);
  const std::vector<std::string> titles = flat.empty() ? titles_of({blank}) : titles_of(flat);

  std::string out;
  const auto add_line = [&](const auto& value_under) {
    for (const std::string& title : titles) {
      out += field(value_under(title)) + (&title != &titles.back() ? "," : "\r\n");
    }
  };
  add_line([](const std::string& title) { return Json(title); });
  for (const Json& row : flat) {
    add_line([&](const std::string& title) { return row.value(title, Json()); });
  }
  return out;
}

}  // namespace zonesim

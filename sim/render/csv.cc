#include "sim/render/csv.h"

#include <algorithm>
#include <functional>
#include <map>

#include "sim/base/csv_field.h"
#include "sim/render/json.h"

namespace zonesim {
namespace {

using Visitor = std::function<void(const std::string& title, const Value& value)>;

void for_each_cell(const Row& row, const std::string& prefix, const Visitor& visit) {
  for (const Figure& figure : row) {
    if (figure.key.empty() || std::holds_alternative<Table>(figure.value.held)) continue;
    const std::string title = prefix + figure.key.substr(figure.key.starts_with('.') ? 1 : 0);
    if (const Row* inner = std::get_if<Row>(&figure.value.held)) {
      for_each_cell(*inner, title + ".", visit);
    } else {
      visit(title, figure.value);
    }
  }
}

// A key that is null in one row and a row in another needs only that row's columns.
std::vector<std::string> titles_of(const Table& rows) {
  std::vector<std::string> titles;
  std::map<std::string, bool> has_value;
  for (const Row& row : rows) {
    for_each_cell(row, "", [&](const std::string& title, const Value& value) {
      if (!has_value.contains(title)) titles.push_back(title);
      has_value[title] |= !value.is_null();
    });
  }
  std::erase_if(titles, [&](const std::string& title) {
    const auto next = has_value.lower_bound(title + ".");
    return !has_value[title] && next != has_value.end() && next->first.starts_with(title + ".");
  });
  return titles;
}

std::string field(const Value& value) {
  return value.number() ? json_text(value) : csv_field(spreadsheet_text(plain_text(value, "; ")));
}

}  // namespace

std::string plain_text(const Value& value, const char* separator) {
  if (value.is_null()) return "";
  if (const auto* text = std::get_if<std::string>(&value.held)) return *text;
  const auto* const list = std::get_if<Value::List>(&value.held);
  if (list == nullptr) return json_text(value);
  std::string text;
  for (const Value& element : *list)
    text += (text.empty() ? "" : separator) + plain_text(element, separator);
  return text;
}

std::string render_csv(const Result& result) {
  const std::vector<std::string> titles =
      result.csv.empty() ? titles_of({result.csv_titles}) : titles_of(result.csv);
  std::string out;
  const auto add_line = [&](const auto& field_under) {
    for (const std::string& title : titles)
      out += field_under(title) + (&title != &titles.back() ? "," : "\r\n");
  };
  add_line([](const std::string& title) { return field(title); });
  for (const Row& row : result.csv) {
    std::map<std::string, std::string> fields;
    for_each_cell(row, "", [&](const std::string& title, const Value& value) {
      fields[title] = field(value);
    });
    add_line([&](const std::string& title) { return fields[title]; });
  }
  return out;
}

}  // namespace zonesim

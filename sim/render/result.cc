#include "sim/render/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "sim/base/text.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

const Figure* find_figure(const Row& row, std::string_view key) {
  for (auto next = row.rbegin(); next != row.rend(); ++next) {
    const Figure& figure = *next;
    if (figure.key == key) return &figure;
    const Row* const inner = std::get_if<Row>(&figure.value.held);
    if (inner == nullptr || !key.starts_with(figure.key + ".")) continue;
    if (const Figure* found = find_figure(*inner, key.substr(figure.key.size() + 1))) return found;
  }
  return nullptr;
}

std::string written_number(const Value& value, double number, Notation notation) {
  // A double would lose the last digits of a large count.
  const auto* const exact = std::get_if<uint64_t>(&value.held);
  const uint64_t whole = exact != nullptr ? *exact : std::llround(std::abs(number));
  const std::string sign = number < 0 && whole != 0 ? "-" : "";
  switch (notation.kind) {
    case Notation::Kind::count:
      return sign + with_commas(whole);
    case Notation::Kind::digits:
      return sign + std::to_string(whole);
    case Notation::Kind::fixed:
      return fmt::format("{:.{}f}", number, notation.decimals);
    case Notation::Kind::percent:
      return fmt::format("{:.{}f}%", 100 * number, notation.decimals);
    case Notation::Kind::prefixed:
      return rounded(number, notation.unit);
    case Notation::Kind::duration:
      return sign + rounded_duration(whole);
  }
  return {};
}

}  // namespace

Value::Value() = default;
Value::Value(std::nullopt_t) {}
Value::Value(const char* text) : held(std::string(text)) {}
Value::Value(std::string_view text) : held(std::string(text)) {}
Value::Value(std::string text) : held(std::move(text)) {}
Value::Value(double number) : held(number) {}
Value::Value(List values) : held(std::in_place_type<List>, std::move(values)) {}
Value::Value(Row row) : held(std::in_place_type<Row>, std::move(row)) {}
Value::Value(Table table) : held(std::in_place_type<Table>, std::move(table)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

std::optional<double> Value::number() const {
  if (const auto* count = std::get_if<uint64_t>(&held)) return static_cast<double>(*count);
  if (const auto* whole = std::get_if<int64_t>(&held)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&held)) return *real;
  return std::nullopt;
}

Value plain_number(double number) {
  constexpr double kLargestExact = 0x1p53;
  const bool is_whole = number == std::floor(number) && std::abs(number) <= kLargestExact;
  return is_whole ? Value(std::llround(number)) : Value(number);
}

Value unless_zero(uint64_t count) { return count != 0 ? Value(count) : Value(); }

std::string written(const Value& value, Notation notation) {
  if (const auto number = value.number()) return written_number(value, *number, notation);
  if (const auto* text = std::get_if<std::string>(&value.held)) return *text;
  if (const auto* truth = std::get_if<bool>(&value.held)) return *truth ? "yes" : "no";
  const auto* const list = std::get_if<Value::List>(&value.held);
  if (list == nullptr || list->empty()) return "-";
  std::vector<std::string> words;
  words.reserve(list->size());
  for (const Value& element : *list) words.push_back(written(element, notation));
  return list_words(words, "and");
}

Figure::Figure(std::string key, Value value) : Figure(std::move(key), "", std::move(value)) {}

Figure::Figure(std::string key, std::string title, Value value, Shown shown)
    : Figure(std::move(key), std::move(title), std::move(value), kCount, shown) {}

Figure::Figure(std::string key, std::string title, Value value, Notation notation, Shown shown)
    : key(std::move(key)),
      title(std::move(title)),
      value(std::move(value)),
      notation(notation),
      shown(shown) {}

Figure Figure::worded(std::string text) && {
  words = std::move(text);
  return std::move(*this);
}

void append(Row& row, Row more) { std::ranges::move(more, std::back_inserter(row)); }

const Figure& figure_at(const Row& row, std::string_view key) {
  if (const Figure* figure = find_figure(row, key)) return *figure;
  throw std::out_of_range(fmt::format("no figure has the key {}", key));
}

Row pick(const Row& row, std::initializer_list<std::string_view> keys, Shown shown) {
  Row picked;
  for (const std::string_view key : keys) {
    const Figure* const figure = find_figure(row, key);
    if (figure == nullptr) continue;
    picked.push_back(*figure);
    picked.back().key = key;
    picked.back().shown = shown;
  }
  return picked;
}

Row hidden(Row row) {
  for (Figure& figure : row) figure.shown = Shown::never;
  return row;
}

void Result::conclude(std::string text, std::string key, std::string label) {
  verdict.emplace_back(std::move(key), std::move(label), std::move(text), Shown::always);
}

void Result::add_facts(Row facts, std::string heading) {
  parts.push_back({std::move(heading), std::move(facts), Shown::always});
}

void Result::show(Row facts, std::string heading, Shown shown) {
  for (Figure& figure : facts) figure.key.clear();
  parts.push_back({std::move(heading), std::move(facts), shown});
}

void Result::add_table(std::string key, std::string heading, Table table, Shown shown) {
  // A table with no title is not shown, so one with no heading gets a blank.
  Row row;
  row.emplace_back(std::move(key), heading.empty() ? " " : std::move(heading), std::move(table),
                   shown);
  add_facts(std::move(row));
}

void Result::add(Block block, Shown shown, std::string heading) {
  parts.push_back({std::move(heading), std::move(block), shown});
}

const Figure* Result::find(std::string_view key) const {
  for (const Part& part : parts) {
    const Row* const row = std::get_if<Row>(&part.content);
    if (const Figure* figure = row != nullptr ? find_figure(*row, key) : nullptr) return figure;
  }
  return nullptr;
}

void Result::set(std::string key, Value value) {
  Row row;
  row.emplace_back(std::move(key), std::move(value));
  add_facts(hidden(std::move(row)));
}

}  // namespace zonesim

// What a command returns: a verdict, then facts and tables. Text, Markdown, CSV, JSON and the page
// are all rendered from it, so a figure is listed once, with all that any form needs:
//
//   Table zones;
//   for (const Zone& zone : found) {
//     zones.push_back({{"name", "zone", zone.name, Shown::always},
//                      {"peak.live", "peak\nlive", zone.peak, Shown::always},
//                      {"hit_rate", "hits", zone.hit_rate, kPercent},  // with --verbose
//                      {"calls", zone.calls}});                        // in JSON and CSV alone
//   }
//   Result result;
//   result.conclude("Use a pool of 8,191.");
//   result.add_table("zones", "Items needed", zones);
//   result.csv = zones;
//
// All text is raw, and may be the user's: a renderer escapes it for its own medium.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/render/document.h"

namespace zonesim {

struct Figure;
// An object in JSON. A report shows it as labelled lines, or as a line of a table.
using Row = std::vector<Figure>;
// A list of objects in JSON. Its columns are its rows' figures; a row may lack some.
using Table = std::vector<Row>;

// Null, a plain value, a list of plain values, a row or a table. An empty optional is null.
struct Value {
  using List = std::vector<Value>;

  Value();
  Value(std::nullopt_t);
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(double number);
  template <std::integral T>
  Value(T number) : Value() {
    using Signed = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    held.emplace<std::conditional_t<std::is_same_v<T, bool>, bool, Signed>>(number);
  }
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  template <class T>
  Value(const std::vector<T>& values) : Value(List(values.begin(), values.end())) {}
  Value(List values);
  Value(Row row);
  Value(Table table);

  // Out of line, so that each file that lists figures does not compile them again.
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  bool is_null() const { return held.index() == 0; }
  std::optional<double> number() const;

  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, List, Row, Table> held;
};

// An integer if it is whole, so that JSON and CSV write 2 and not 2.0.
Value plain_number(double number);
// Null for zero, as for a limit that is not set.
Value unless_zero(uint64_t count);

// The unit in which a report writes a number. JSON and CSV have the number itself.
struct Notation {
  enum class Kind : uint8_t { count, digits, fixed, percent, prefixed, duration };
  Kind kind = Kind::count;
  int decimals = 0;
  const char* unit = "";
};

inline constexpr Notation kCount = {};                                    // 12,345
inline constexpr Notation kDigits = {Notation::Kind::digits};             // 12345
inline constexpr Notation kPercent = {Notation::Kind::percent, 1};        // 0.123 as 12.3%
inline constexpr Notation kDuration = {Notation::Kind::duration};         // nanoseconds, as 12.3 ms
inline constexpr Notation kBytes = {Notation::Kind::prefixed, 0, "B"};    // 12.3 kB
inline constexpr Notation kPps = {Notation::Kind::prefixed, 0, "pps"};    // 12.3 kpps
inline constexpr Notation kBps = {Notation::Kind::prefixed, 0, "bit/s"};  // 12.3 kbit/s
constexpr Notation with_decimals(int decimals) { return {Notation::Kind::fixed, decimals}; }

// As a report writes it. Null is a dash.
std::string written(const Value& value, Notation notation = kCount);

// Which reports show something. The page is the verbose report. JSON has whatever has a key.
enum class Shown : uint8_t {
  always,
  verbose,
  brief,  // in the short report alone: a digest of what the verbose one has in full
  never,
};

// One value with its column.
struct Figure {
  Figure(std::string key, Value value);  // which no report shows, but for the figures inside it
  Figure(std::string key, std::string title, Value value, Shown shown);
  Figure(std::string key, std::string title, Value value, Notation notation = kCount,
         Shown shown = Shown::verbose);

  // Gives reports these words in place of the value.
  Figure worded(std::string text) &&;

  // A path in JSON, such as "peak.total", and the title in CSV. Keys are promised for good. It is
  // empty for a figure that only reports show.
  std::string key;
  std::string title;  // of the column or the line; a newline suggests where to break it
  // A report shows the figures of a row inside this one as if they were this one's neighbours. A
  // table inside it follows under `title`, if there is one, and each of its lines begins with the
  // first figure of the row that it came from. Reports leave out a line or column that is all null,
  // and a row that is hidden().
  Value value;
  Notation notation;
  Shown shown;
  std::optional<std::string> words;
};

// A key that is one name, even if it has dots, as a zone's or a file's may.
inline std::string literal_key(const std::string& name) { return "." + name; }

// Adds `more` to the row's end.
void append(Row& row, Row more);
// The figure with that key, which may be a path into the rows inside. Of several the last counts,
// as it does in JSON. Throws std::out_of_range.
const Figure& figure_at(const Row& row, std::string_view key);
// Copies of those figures, in that order, for another table or for CSV. Absent ones are left out.
Row pick(const Row& row, std::initializer_list<std::string_view> keys, Shown shown = Shown::always);
// For JSON and CSV alone.
Row hidden(Row row);

struct Result {
  struct Part {
    std::string heading;  // left out if it is empty, or if nothing under it is shown
    std::variant<Row, Block> content;
    Shown shown;
  };

  // Adds a line to the answer, which every report opens with, and to JSON unless `key` is empty.
  void conclude(std::string text, std::string key = "verdict", std::string label = kVerdictLabel);
  // Labelled lines, each shown as its figure says. Their keys are at the top of the JSON.
  void add_facts(Row facts, std::string heading = "");
  // The same for reports alone, as of a row that JSON has elsewhere. `shown` can hide them all.
  void show(Row facts, std::string heading = "", Shown shown = Shown::always);
  // With an empty key, it is left out of JSON. The short report shows the columns that are
  // Shown::always, and as many of the first rows as fit its screen: so put first what matters most.
  void add_table(std::string key, std::string heading, Table table, Shown shown = Shown::always);
  // A Paragraph, Words to paste, or a chart. These are not in JSON, and only the page has charts.
  void add(Block block, Shown shown = Shown::always, std::string heading = "");
  // Adds to JSON alone.
  void set(std::string key, Value value);

  // The figure with that key in JSON, or null.
  const Figure* find(std::string_view key) const;

  Row verdict;
  std::vector<Part> parts;
  // What --csv prints. Rows inside become "outer.inner" columns, and tables inside are left out.
  Table csv;
  Row csv_titles;  // a row that gives the titles, in case there are no rows
  std::vector<std::string> warnings;
  std::vector<std::string> doubts;    // reasons not to believe it; every form opens with them
  std::vector<std::string> failures;  // the result is printed, but the exit status is 1
  bool interrupted = false;           // by the user: the result holds what was finished
};

}  // namespace zonesim

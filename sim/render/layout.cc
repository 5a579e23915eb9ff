#include "sim/render/layout.h"

#include <algorithm>

namespace zonesim {
namespace {

using Figures = std::vector<const Figure*>;

// The figures of a row that a report shows, with those of the rows inside it.
struct Line {
  Figures cells;
  Figures tables;
};

class Layout {
 public:
  explicit Layout(bool verbose) : verbose_(verbose) {}

  void add(const Result::Part& part) {
    if (!shows(part.shown)) return;
    if (const Block* block = std::get_if<Block>(&part.content)) return add(part.heading, *block);
    Line line;
    gather(std::get<Row>(part.content), line);
    Facts facts{.facts = {}, .indented = !part.heading.empty()};
    for (const Figure* figure : line.cells) {
      std::string label = figure->title;
      std::ranges::replace(label, '\n', ' ');
      if (has_content(*figure)) facts.facts.push_back({label, text_of(*figure)});
    }
    if (!facts.facts.empty()) add(part.heading, facts);
    add_inner_tables({line});
  }

  void add(const std::string& heading, Block block) {
    if (heading.find_first_not_of(' ') != heading.npos) document.emplace_back(Heading{heading});
    document.push_back(std::move(block));
  }

  Document document;

 private:
  static bool has_content(const Figure& figure) {
    if (figure.words) return !figure.words->empty();
    const auto* const list = std::get_if<Value::List>(&figure.value.held);
    return !figure.value.is_null() && (list == nullptr || !list->empty());
  }

  static std::string text_of(const Figure& figure) {
    return figure.words ? *figure.words : written(figure.value, figure.notation);
  }

  static Figures::const_iterator find_title(const Figures& figures, const std::string& title) {
    return std::ranges::find(figures, title, &Figure::title);
  }

  // One figure for each title. A title that only a later line has goes after its neighbour there.
  static Figures distinct(const std::vector<Line>& lines, Figures Line::* which) {
    Figures all;
    for (const Line& line : lines) {
      auto next = all.cbegin();
      for (const Figure* figure : line.*which) {
        const auto known = find_title(all, figure->title);
        next = (known != all.end() ? known : all.insert(next, figure)) + 1;
      }
    }
    return all;
  }

  bool shows(Shown shown) const {
    return shown == Shown::always || shown == (verbose_ ? Shown::verbose : Shown::brief);
  }

  void gather(const Row& row, Line& line) const {
    for (const Figure& figure : row) {
      const Row* const inner = std::get_if<Row>(&figure.value.held);
      if (inner != nullptr && !figure.words) {
        if (figure.shown != Shown::never) gather(*inner, line);
      } else if (!figure.title.empty() && shows(figure.shown)) {
        const bool is_table = std::holds_alternative<Table>(figure.value.held) && !figure.words;
        (is_table ? line.tables : line.cells).push_back(&figure);
      }
    }
  }

  void add_table(const std::string& heading, const std::vector<Line>& lines) {
    TextTable table{{}, std::vector<std::vector<std::string>>(lines.size())};
    for (const Figure* column : distinct(lines, &Line::cells)) {
      bool is_filled = false;
      bool has_numbers = false;
      for (size_t i = 0; i < lines.size(); ++i) {
        const auto cell = find_title(lines[i].cells, column->title);
        const bool is_there = cell != lines[i].cells.end();
        table.rows[i].push_back(is_there ? text_of(**cell) : "");
        is_filled |= is_there && has_content(**cell);
        has_numbers |= is_there && (*cell)->value.number().has_value();
      }
      if (is_filled) {
        table.columns.push_back({column->title, !has_numbers});
      } else {
        for (auto& row : table.rows) row.pop_back();
      }
    }
    for (size_t i = lines.size(); i-- > 0;) {
      if (lines[i].cells.empty()) table.rows.erase(table.rows.begin() + static_cast<ptrdiff_t>(i));
    }
    if (!table.columns.empty()) add(heading, table);
    add_inner_tables(lines);
  }

  // The lines' tables of one title are joined into one.
  void add_inner_tables(const std::vector<Line>& lines) {
    for (const Figure* kind : distinct(lines, &Line::tables)) {
      std::vector<Line> joined;
      for (const Line& outer : lines) {
        const auto table = find_title(outer.tables, kind->title);
        if (table == outer.tables.end()) continue;
        for (const Row& row : std::get<Table>((*table)->value.held)) {
          Line& line = joined.emplace_back();
          if (lines.size() > 1 && !outer.cells.empty()) line.cells.push_back(outer.cells.front());
          gather(row, line);
        }
      }
      add_table(kind->title, joined);
    }
  }

  bool verbose_;
};

}  // namespace

Document lay_out(const Result& result, bool verbose) {
  Layout layout(verbose);
  Facts cautions;
  for (const std::string& doubt : result.doubts) cautions.facts.push_back({kCautionLabel, doubt});
  if (!cautions.facts.empty()) layout.add("", cautions);
  layout.add({"", result.verdict, Shown::always});
  for (const Result::Part& part : result.parts) layout.add(part);
  return std::move(layout.document);
}

}  // namespace zonesim

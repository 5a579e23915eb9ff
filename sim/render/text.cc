// Wrapping, alignment and escaping for the terminal.
#include "sim/render/text.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "sim/base/strings.h"
#include "sim/base/text.h"
#include "sim/base/units.h"

namespace zonesim {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kScreenLines = 45;
constexpr size_t kGap = 2;

using Strings = std::vector<std::string>;
using strings::split;

// Printable, and without its middle if it is wider than `width`.
std::string shortened(std::string_view raw, size_t width) {
  const std::string whole = printable(raw);
  std::string text = whole;
  for (size_t keep = std::min(2 * width, whole.size() / 2);
       display_width(text) > width && keep > 1;)
    text = without_middle(whole, --keep);
  return text;
}

// The first line starts with `lead`, and the others are indented as far.
std::string wrap(const std::string& lead, const auto& words) {
  const size_t indent = display_width(lead);
  std::string out = lead;
  size_t column = indent;
  for (const std::string_view raw : words) {
    const std::string word = printable(raw);
    const size_t width = display_width(word);
    if (column > indent && column + 1 + width > kPageWidth) {
      out += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      out += ' ';
      ++column;
    }
    out += word;
    column += width;
  }
  return out + '\n';
}

std::string as_text(const Heading& heading) { return printable(heading.text) + '\n'; }

std::string as_text(const Paragraph& paragraph) { return wrap("", split(paragraph.text, ' ')); }

std::string as_text(const Words& words) { return wrap(std::string(kGap, ' '), words.words); }

std::string as_text(const Facts& facts) {
  size_t width = 0;
  for (const auto& fact : facts.facts)
    width = std::max(width, display_width(printable(fact.label)));
  std::string out;
  for (const auto& fact : facts.facts) {
    std::string label = printable(fact.label);
    label.append(width + kGap - display_width(label), ' ');
    out += wrap(std::string(facts.indented ? kGap : 0, ' ') + label, split(fact.text, ' '));
  }
  return out;
}

// Titles of several lines end on the same line.
std::vector<Strings> title_lines(const TextTable& table) {
  std::vector<Strings> lines;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const auto parts = split(table.columns[column].title, '\n');
    while (lines.size() < parts.size()) lines.insert(lines.begin(), Strings(table.columns.size()));
    for (size_t i = 0; i < parts.size(); ++i) {
      lines[lines.size() - parts.size() + i][column] = parts[i];
    }
  }
  return lines;
}

// The titles and then the rows, as they are printed.
struct Cells {
  explicit Cells(const TextTable& table) : lines(title_lines(table)), widths(table.columns.size()) {
    lines.insert(lines.end(), table.rows.begin(), table.rows.end());
    for (Strings& cells : lines) {
      cells.resize(widths.size());
      for (size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        widths[i] = std::max(widths[i], display_width(cells[i]));
      }
    }
  }

  std::vector<Strings> lines;
  std::vector<size_t> widths;
};

// Each continuation of a wide table repeats the columns that name the row: the first, and the
// second if the first has the same text twice.
std::string as_text(const TextTable& table) {
  const auto [lines, widths] = Cells(table);
  const auto shares_name = [](const Strings& a, const Strings& b) { return a.at(0) == b.at(0); };
  const bool has_repeats = std::ranges::adjacent_find(table.rows, shares_name) != table.rows.end();
  const size_t names = std::min<size_t>(has_repeats ? 2 : 1, widths.size());
  std::string out;
  size_t next = names;
  do {
    std::vector<size_t> columns;
    size_t width = 0;
    for (size_t i = 0; i < widths.size(); i = i + 1 == names ? next : i + 1) {
      width += kGap + widths[i];
      if (width > kPageWidth && columns.size() > names) break;
      columns.push_back(i);
    }
    if (!out.empty()) out += '\n';
    for (const Strings& cells : lines) {
      std::string line;
      for (const size_t i : columns) {
        const std::string padding(widths[i] - display_width(cells[i]), ' ');
        line.append(kGap, ' ');
        line += table.columns[i].is_text ? cells[i] + padding : padding + cells[i];
      }
      line.erase(line.find_last_not_of(' ') + 1);
      if (!line.empty()) out += line + '\n';
    }
    next += columns.size() - names;
  } while (next < widths.size());
  if (table.omitted_rows != 0)
    out += "  and " + plural(table.omitted_rows, "more row") + ", which --verbose shows\n";
  return out;
}

std::string as_text(const LineChart&) { return ""; }
std::string as_text(const BarChart&) { return ""; }
std::string as_text(const RatioChart&) { return ""; }

// Shortens the words of prose that would not fit a line after `indent`.
void narrow(std::string& prose, size_t indent) {
  const std::string whole = std::exchange(prose, {});
  for (const std::string_view word : split(whole, ' '))
    prose += (prose.empty() ? "" : " ") + shortened(word, kPageWidth - indent);
}

void narrow(Heading& heading) { heading.text = shortened(heading.text, kPageWidth); }

void narrow(Paragraph& paragraph) { narrow(paragraph.text, 0); }

// A part of a line to paste would look like the whole, so it is plainly left out.
void narrow(Words& words) {
  constexpr size_t kHint = 50;
  for (std::string& word : words.words) {
    if (display_width(printable(word)) > kPageWidth - kGap)
      word = "(too wide, but --verbose has it: " + shortened(word, kHint) + ")";
  }
}

void narrow(Facts& facts) {
  constexpr size_t kWidestLabel = 30;
  size_t width = 0;
  for (auto& [label, text] : facts.facts) {
    label = shortened(label, kWidestLabel);
    width = std::max(width, display_width(label));
  }
  for (auto& [label, text] : facts.facts) narrow(text, width + (facts.indented ? 2 : 1) * kGap);
}

// The widest columns of text give way, but stay wide enough to be read.
void narrow(TextTable& table) {
  constexpr size_t kNarrowest = 16;
  for (TextTable::Column& column : table.columns) {
    const std::string whole = std::exchange(column.title, {});
    for (const std::string_view line : split(whole, '\n'))
      column.title += (column.title.empty() ? "" : "\n") + shortened(line, 2 * kNarrowest);
  }
  const std::vector<size_t> widths = Cells(table).widths;
  const auto width_with = [&](size_t most) {
    size_t sum = 0;
    for (size_t i = 0; i < widths.size(); ++i)
      sum += kGap + (table.columns[i].is_text ? std::min(widths[i], most) : widths[i]);
    return sum;
  };
  size_t most = kPageWidth;
  while (most > kNarrowest && width_with(most) > kPageWidth) --most;
  for (Strings& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (table.columns[i].is_text) row[i] = shortened(row[i], most);
    }
  }
}

void narrow(auto&) {}

void keep_rows(TextTable& table, size_t rows) {
  if (table.rows.size() <= rows) return;
  table.omitted_rows += table.rows.size() - rows;
  table.rows.resize(rows);
}

// Takes a row off the longest table. False if each is as short as it may get.
bool drop_row(Document& document) {
  constexpr size_t kFewestRows = 4;
  TextTable* longest = nullptr;
  for (Block& block : document) {
    TextTable* const table = std::get_if<TextTable>(&block);
    if (table != nullptr && table->rows.size() > (longest ? longest->rows.size() : kFewestRows))
      longest = table;
  }
  if (longest != nullptr) keep_rows(*longest, longest->rows.size() - 1);
  return longest != nullptr;
}

}  // namespace

std::string render_screen(Document document) {
  for (Block& block : document) {
    if (TextTable* table = std::get_if<TextTable>(&block)) keep_rows(*table, kScreenLines);
    std::visit([](auto& part) { narrow(part); }, block);
  }
  const auto fits = [](const std::string& text, size_t lines) {
    return static_cast<size_t>(std::ranges::count(text, '\n')) <= lines;
  };
  std::string text = render_text(document);
  while (!fits(text, kScreenLines) && drop_row(document)) text = render_text(document);
  if (fits(text, kScreenLines)) return text;

  // What comes last matters least. Whole blocks go, so that no setting is shown in part.
  while (document.size() > 1 &&
         (!fits(text, kScreenLines - 2) || std::holds_alternative<Heading>(document.back()))) {
    document.pop_back();
    text = render_text(document);
  }
  while (!fits(text, kScreenLines - 2)) text.erase(text.rfind('\n', text.size() - 2) + 1);
  return text + "\n--verbose shows the rest.\n";
}

std::string render_text(const Document& document) {
  std::string out;
  const Block* last = nullptr;
  for (const Block& block : document) {
    const std::string text = std::visit([](const auto& part) { return as_text(part); }, block);
    if (text.empty()) continue;
    const bool goes_on =
        std::get_if<Heading>(last) != nullptr ||
        (std::get_if<Words>(last) != nullptr && std::holds_alternative<Words>(block));
    if (!out.empty() && !goes_on) out += '\n';
    out += text;
    last = &block;
  }
  return out;
}

}  // namespace zonesim

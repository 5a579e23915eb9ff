// Wrapping, alignment and escaping for the terminal.
#include "sim/render/text.h"

#include <algorithm>
#include <string_view>

#include "sim/base/text.h"

namespace zonesim {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kGap = 2;

using Strings = std::vector<std::string>;

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

// The first line starts with `lead`, and the others are indented as far.
std::string wrap(const std::string& lead, const Strings& words) {
  const size_t indent = display_width(lead);
  std::string out = lead;
  size_t column = indent;
  for (const std::string& raw : words) {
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
std::vector<Strings> title_lines(const Table& table) {
  std::vector<Strings> lines;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const Strings parts = split(table.columns[column].title, '\n');
    while (lines.size() < parts.size()) lines.insert(lines.begin(), Strings(table.columns.size()));
    for (size_t i = 0; i < parts.size(); ++i) {
      lines[lines.size() - parts.size() + i][column] = parts[i];
    }
  }
  return lines;
}

std::string as_text(const Table& table) {
  std::vector<Strings> lines = title_lines(table);
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(table.columns.size());
  for (Strings& cells : lines) {
    cells.resize(widths.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i] = printable(cells[i]);
      widths[i] = std::max(widths[i], display_width(cells[i]));
    }
  }
  std::string out;
  for (const Strings& cells : lines) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - display_width(cells[i]), ' ');
      line.append(kGap, ' ');
      line += table.columns[i].is_text ? cells[i] + padding : padding + cells[i];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += line + '\n';
  }
  return out;
}

std::string as_text(const LineChart&) { return ""; }
std::string as_text(const BarChart&) { return ""; }
std::string as_text(const RatioChart&) { return ""; }

}  // namespace

std::string render_text(const Document& document) {
  std::string out;
  bool follows_heading = false;
  for (const Block& block : document) {
    const std::string text = std::visit([](const auto& part) { return as_text(part); }, block);
    if (text.empty()) continue;
    if (!out.empty() && !follows_heading) out += '\n';
    out += text;
    follows_heading = std::holds_alternative<Heading>(block);
  }
  return out;
}

}  // namespace zonesim

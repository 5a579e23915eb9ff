#include "sim/render/markdown.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "sim/base/text.h"

namespace zonesim {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Only what could act is escaped, so that the source stays readable.
std::string escape(std::string_view raw) {
  constexpr std::string_view kActive = "\\`*[]<>|~&#$@";
  const std::string text = printable(raw);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view before(text.data(), i);
    const std::string_view rest = std::string_view(text).substr(i);
    const bool in_word =
        i > 0 && rest.size() > 1 && is_alphanumeric(before.back()) && is_alphanumeric(rest[1]);
    const bool makes_link = rest.starts_with("://") || (rest[0] == '.' && before.ends_with("www"));
    if (kActive.find(rest[0]) != kActive.npos || (rest[0] == '_' && !in_word) || makes_link) {
      out += '\\';
    }
    out += rest[0];
  }
  return out;
}

// At the start of a line, spaces begin code, and "-", "+" or "1." a list.
std::string escape_line(std::string_view raw) {
  std::string text = escape(raw);
  text.erase(0, text.find_first_not_of(' '));
  const size_t mark = text.find_first_not_of("0123456789");
  if (mark == text.npos) return text;
  const std::string_view marks = mark == 0 ? "-+=" : ".)";
  if (marks.find(text[mark]) != marks.npos) text.insert(mark, "\\");
  return text;
}

std::string markdown_of(const Heading& heading) { return "### " + escape(heading.text) + '\n'; }

std::string markdown_of(const Paragraph& paragraph) { return escape_line(paragraph.text) + '\n'; }

std::string markdown_of(const Facts& facts) {
  std::string out;
  for (const auto& [label, text] : facts.facts) {
    out += label.empty() ? "- " + escape_line(text)
                         : "- **" + escape_line(label) + ":** " + escape(text);
    out += '\n';
  }
  return out;
}

std::string markdown_of(const Words& words) {
  constexpr size_t kWidth = 96;
  std::string code;
  size_t column = 0;
  for (const std::string& raw : words.words) {
    const std::string word = printable(raw);
    if (column != 0) {
      const bool fits = column + 1 + word.size() <= kWidth;
      code += fits ? " " : " \\\n";
      column = fits ? column + 1 : 0;
    }
    code += word;
    column += word.size();
  }
  std::string fence = "```";
  while (code.find(fence) != code.npos) fence += '`';
  return fence + '\n' + code + '\n' + fence + '\n';
}

std::string markdown_of(const TextTable& table) {
  std::string out;
  std::string rule;
  for (TextTable::Column column : table.columns) {
    std::ranges::replace(column.title, '\n', ' ');
    out += "| " + escape(column.title) + ' ';
    rule += column.is_text ? "|---" : "|--:";
  }
  out += "|\n" + rule + "|\n";
  for (const auto& row : table.rows) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      out += "| " + (i < row.size() ? escape(row[i]) : "") + ' ';
    }
    out += "|\n";
  }
  return out;
}

std::string markdown_of(const LineChart&) { return ""; }
std::string markdown_of(const BarChart&) { return ""; }
std::string markdown_of(const RatioChart&) { return ""; }

}  // namespace

std::string render_markdown(const Document& document) {
  std::string out;
  for (const Block& block : document) {
    const std::string text = std::visit([](const auto& part) { return markdown_of(part); }, block);
    if (!text.empty()) out += (out.empty() ? "" : "\n") + text;
  }
  return out;
}

}  // namespace zonesim

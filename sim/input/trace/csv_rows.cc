// RFC 4180, and its common variants: any line ending, and semicolons or tabs for commas.
#include "sim/input/trace/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/strings.h"
#include "sim/input/trace/trace_reader.h"

namespace zonesim {
namespace {

constexpr size_t kMaxRowBytes = kMaxTraceLineBytes;
constexpr size_t kLookAheadBytes = kMaxRowBytes + 2;  // with a CRLF

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_space(char c) { return c == ' ' || c == '\t'; }

std::string_view first_line(std::string_view text) { return strings::take_line(text); }

// Excel's "sep=" line only repeats what the header shows.
bool is_remark(std::string_view line) {
  return line.find_first_not_of(" \t,;") == std::string_view::npos || line.starts_with('#') ||
         line.starts_with("sep=") || line.starts_with("```");
}

bool has_header(std::string_view text) {
  while (!text.empty()) {
    if (is_csv_header(strings::take_line(text))) return true;
  }
  return false;
}

}  // namespace

bool is_csv_header(std::string_view line) {
  if (is_remark(line)) return false;
  line = strings::without_bom(line);
  while (!line.empty()) {
    const std::string_view field = line.substr(0, line.find_first_of(",;\t"));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
    if (strings::equal_ignoring_case(strings::trim(field, " \""), "op")) return true;
  }
  return false;
}

CsvRows::CsvRows(ByteWindow window) : window_(std::move(window)) {
  unquoted_.reserve(kLookAheadBytes);
  if (look_ahead().starts_with(strings::kBom)) window_.consume(strings::kBom.size());
  // With no header in sight, the first row is taken for one, so that the error can quote it.
  const bool header_follows = has_header(look_ahead());
  for (std::string_view text; !(text = look_ahead()).empty();) {
    line_ = next_line_;
    const std::string_view line = first_line(text);
    if (header_follows ? is_csv_header(line) : !is_remark(line)) {
      const auto fewer = [&](char a, char b) {
        return std::count(line.begin(), line.end(), a) < std::count(line.begin(), line.end(), b);
      };
      separator_ = std::max({',', ';', '\t'}, fewer);
      return;
    }
    if (!is_remark(line)) ++title_lines_;
    end_row(text, line.size());
  }
}

std::span<const std::string_view> CsvRows::next() {
  for (std::string_view text; !(text = look_ahead()).empty();) {
    if (text.starts_with("```")) {  // the end of a block pasted from Markdown
      line_ = next_line_;
      end_row(text, first_line(text).size());
      continue;
    }
    if (text.starts_with(strings::kBom)) {  // files joined with cat
      window_.consume(strings::kBom.size());
      continue;
    }
    split_row(text);
    for (const std::string_view field : fields_) {
      if (!field.empty()) return fields_;
    }
  }
  return {};
}

void CsvRows::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", window_.name(), line_, cause));
}

std::string_view CsvRows::look_ahead() { return window_.peek(kLookAheadBytes); }

void CsvRows::split_row(std::string_view text) {
  line_ = next_line_;
  fields_.clear();
  unquoted_.clear();
  size_t at = 0;
  const auto in_field = [&] {
    return at < text.size() && text[at] != separator_ && !is_line_end(text[at]);
  };
  for (;; ++at) {
    while (in_field() && is_space(text[at])) ++at;
    if (in_field() && text[at] == '"') {
      at = unquote(text, at + 1);
      while (in_field() && is_space(text[at])) ++at;
      if (in_field()) refuse("text follows a closing quote");
    } else {
      const size_t begin = at;
      while (in_field()) ++at;
      size_t end = at;
      while (end > begin && is_space(text[end - 1])) --end;
      fields_.push_back(text.substr(begin, end - begin));
    }
    if (at == text.size() || text[at] != separator_) break;
  }
  end_row(text, at);
}

// Adds the field that starts at `at`, and returns the place after its closing quote.
size_t CsvRows::unquote(std::string_view text, size_t at) {
  const size_t begin = unquoted_.size();
  for (;; ++at) {
    if (at == text.size()) refuse("a quote is not closed");
    if (text[at] == '"') {
      ++at;
      if (at == text.size() || text[at] != '"') break;
    }
    if (text[at] == '\n') ++next_line_;
    unquoted_ += text[at];
  }
  fields_.push_back(std::string_view(unquoted_).substr(begin));
  return at;
}

void CsvRows::end_row(std::string_view text, size_t at) {
  if (at > kMaxRowBytes) {
    refuse(fmt::format("the line is longer than the limit of {} bytes", kMaxRowBytes));
  }
  window_.consume(std::min(at + (text.substr(at).starts_with("\r\n") ? 2 : 1), text.size()));
  ++next_line_;
}

}  // namespace zonesim

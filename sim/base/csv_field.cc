#include "sim/base/csv_field.h"

#include "sim/base/text.h"

namespace zonesim {

std::string spreadsheet_text(std::string_view text) {
  const std::string shown = printable(text);
  const size_t first = shown.find_first_not_of(' ');
  const bool could_be_formula =
      first != shown.npos && std::string_view("=+-@").find(shown[first]) != shown.npos;
  return (could_be_formula ? "'" : "") + shown;
}

std::string csv_field(const std::string& text) {
  // Spreadsheets in much of Europe split at semicolons.
  const bool is_padded = text.starts_with(' ') || text.ends_with(' ');
  if (!is_padded && text.find_first_of(",;\"") == text.npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace zonesim

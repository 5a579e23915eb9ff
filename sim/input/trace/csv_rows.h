// Splits CSV text into rows of fields, as spreadsheets and scripts write it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/input/io/byte_window.h"

namespace zonesim {

// Whether the line has a field called op.
bool is_csv_header(std::string_view line);

class CsvRows {
 public:
  // Skips a byte-order mark and what precedes the header, from which it takes the separator.
  explicit CsvRows(ByteWindow window);

  // The next row that is not blank, valid until the next call; empty at the end. Fields are
  // unquoted, and have lost the spaces around them.
  std::span<const std::string_view> next();

  char separator() const { return separator_; }
  // Lines above the header that were neither blank nor comments.
  uint64_t title_lines() const { return title_lines_; }
  // Throws InputError about the last row.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string_view look_ahead();
  void split_row(std::string_view text);
  size_t unquote(std::string_view text, size_t at);
  void end_row(std::string_view text, size_t at);

  ByteWindow window_;
  char separator_ = ',';
  uint64_t line_ = 1;  // on which the last row began
  uint64_t next_line_ = 1;
  uint64_t title_lines_ = 0;
  std::string unquoted_;  // never reallocated, since fields point into it
  std::vector<std::string_view> fields_;
};

}  // namespace zonesim

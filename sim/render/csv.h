// Renders rows for programs and spreadsheets.
#pragma once

#include <string>

#include "sim/render/result.h"

namespace zonesim {

// RFC 4180 in UTF-8, titles first: a line for each row of `result.csv`, and a column for each key
// that any of them has. A list of plain values shares a cell, and null is an empty cell. Text that
// a spreadsheet would run as a formula gets a leading apostrophe.
std::string render_csv(const Result& result);

// With every digit, as a program would read it. Null is empty.
std::string plain_text(const Value& value, const char* separator);

}  // namespace zonesim

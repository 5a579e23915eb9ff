// A user's text as one field of CSV.
#pragma once

#include <string>
#include <string_view>

namespace zonesim {

// Printable, and after an apostrophe if a spreadsheet would run it as a formula.
std::string spreadsheet_text(std::string_view text);

// In quotes, if it needs them.
std::string csv_field(const std::string& text);

}  // namespace zonesim

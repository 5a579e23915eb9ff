// A user's text as one field of CSV.
#pragma once

#include <string>
#include <string_view>

namespace zonesim {

// Escapes control characters, and adds a leading apostrophe if a spreadsheet would run the text as
// a formula.
std::string spreadsheet_text(std::string_view text);

// In quotes, if it needs them.
std::string csv_field(const std::string& text);

}  // namespace zonesim

// Keeps a zone's name from steering the terminal it is printed on.
#pragma once

#include <string>
#include <string_view>

namespace uzone::internal {

// Each ASCII control character, and each C1 control in UTF-8, becomes a question mark.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text) {
    const bool c1 = byte >= 0x80 && byte < 0xa0 && shown.ends_with('\xc2');
    if (c1) shown.pop_back();
    shown += c1 || byte < ' ' || byte == 0x7f ? '?' : static_cast<char>(byte);
  }
  return shown;
}

}  // namespace uzone::internal

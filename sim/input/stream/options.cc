// Reads and writes MAC addresses.
#include "sim/input/stream/options.h"

#include <fmt/core.h>

#include <charconv>

namespace zonesim {

std::optional<MacAddress> parse_mac(std::string_view text) {
  const bool dotted = text.find('.') != std::string_view::npos;
  const size_t digits = dotted ? 4 : 2;
  if (text.size() != (dotted ? 14 : 17)) return std::nullopt;
  const char separator = text[digits];
  if (separator != '.' && separator != ':' && separator != '-') return std::nullopt;
  MacAddress mac = 0;
  for (size_t at = 0; at < text.size(); at += digits + 1) {
    const char* first = text.data() + at;
    uint16_t group = 0;
    if (std::from_chars(first, first + digits, group, 16).ptr != first + digits)
      return std::nullopt;
    if (at > 0 && text[at - 1] != separator) return std::nullopt;
    mac = mac << (4 * digits) | group;
  }
  return mac;
}

std::string format_mac(MacAddress mac) {
  std::string text;
  for (int shift = 40; shift >= 0; shift -= 8) {
    text += fmt::format("{:02x}{}", mac >> shift & 0xff, shift > 0 ? ":" : "");
  }
  return text;
}

}  // namespace zonesim

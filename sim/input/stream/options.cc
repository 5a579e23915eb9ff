// Reads and writes MAC addresses, and the values of other options.
#include "sim/input/stream/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace zonesim {
namespace {

// In the order of the enumerators.
constexpr const char* kFields[] = {"session", "mac", "vlan", "address", "prefix"};
constexpr const char* kTunnels[] = {"auto", "all", "none"};

template <typename Enum>
Enum parse_choice(std::string_view text, std::span<const char* const> names) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw UsageError(
      unknown_word("value", text, std::vector<std::string>(names.begin(), names.end())));
}

bool parse_bits(std::string_view text, uint8_t most, uint8_t& bits) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, bits);
  return error == std::errc() && stop == end && bits >= 1 && bits <= most;
}

}  // namespace

SubscriberBy parse_subscriber_by(std::string_view text) {
  constexpr std::string_view kPrefix = "prefix:";
  if (!text.starts_with(kPrefix)) return {parse_choice<SubscriberBy::Field>(text, kFields)};
  SubscriberBy by{SubscriberBy::Field::prefix};
  const std::string_view lengths = text.substr(kPrefix.size());
  const size_t slash = lengths.find('/');
  if (slash == std::string_view::npos || !parse_bits(lengths.substr(0, slash), 32, by.ipv4_bits) ||
      !parse_bits(lengths.substr(slash + 1), 64, by.ipv6_bits)) {
    throw UsageError(fmt::format(
        "expected prefix lengths for IPv4 (to 32) and IPv6 (to 64), such as prefix:29/48, got '{}'",
        text));
  }
  return by;
}

std::string format_subscriber_by(SubscriberBy by) {
  if (by.field != SubscriberBy::Field::prefix) return kFields[static_cast<size_t>(by.field)];
  return fmt::format("prefix:{}/{}", by.ipv4_bits, by.ipv6_bits);
}

OpenTunnels parse_open_tunnels(std::string_view text) {
  return parse_choice<OpenTunnels>(text, kTunnels);
}

std::string format_open_tunnels(OpenTunnels tunnels) {
  return kTunnels[static_cast<size_t>(tunnels)];
}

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

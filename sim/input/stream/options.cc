// Reads and writes MAC addresses, and the values of other options.
#include "sim/input/stream/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/strings.h"
#include "sim/base/text.h"

namespace zonesim {
namespace {

// In the order of the enumerators.
const std::vector<std::string> kFields = {"session", "mac", "vlan", "address", "prefix"};

}  // namespace

SubscriberBy parse_subscriber_by(std::string_view text) {
  constexpr std::string_view kPrefix = "prefix:";
  if (!text.starts_with(kPrefix)) {
    const auto field = std::ranges::find(kFields, text);
    if (field == kFields.end()) throw UsageError(unknown_word("value", text, kFields));
    return {static_cast<SubscriberBy::Field>(field - kFields.begin())};
  }
  const std::vector<std::string_view> lengths = strings::split(text.substr(kPrefix.size()), '/');
  const SubscriberBy by{SubscriberBy::Field::prefix,
                        strings::to_number<uint8_t>(lengths.front()).value_or(0),
                        strings::to_number<uint8_t>(lengths.back()).value_or(0)};
  if (lengths.size() != 2 || by.ipv4_bits < 1 || by.ipv4_bits > 32 || by.ipv6_bits < 1 ||
      by.ipv6_bits > 64) {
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

std::optional<MacAddress> parse_mac(std::string_view text) {
  const bool dotted = text.find('.') != std::string_view::npos;
  const size_t digits = dotted ? 4 : 2;
  if (text.size() != (dotted ? 14 : 17)) return std::nullopt;
  const char separator = text[digits];
  if (separator != '.' && separator != ':' && separator != '-') return std::nullopt;
  MacAddress mac = 0;
  for (size_t at = 0; at < text.size(); at += digits + 1) {
    const auto group = strings::to_number<uint16_t>(text.substr(at, digits), 16);
    if (!group || (at > 0 && text[at - 1] != separator)) return std::nullopt;
    mac = mac << (4 * digits) | *group;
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

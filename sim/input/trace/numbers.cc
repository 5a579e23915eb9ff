// Whole numbers and decimal seconds.
#include "sim/input/trace/numbers.h"

#include <charconv>
#include <limits>

#include "sim/base/random.h"

namespace zonesim {
namespace {

// Returns whether the sign was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

}  // namespace

std::optional<uint64_t> parse_whole(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, hexadecimal ? 16 : 10);
  const std::string_view rest = text.substr(end - text.data());
  // Not ".000", which is a thousand in half of the world.
  if (error != std::errc() || !(rest.empty() || rest == ".0" || rest == ".00")) return std::nullopt;
  return value;
}

uint64_t hash_text(std::string_view text) {
  uint64_t hash = text.size();
  for (const char c : text) hash = mix(hash + 0x100) ^ static_cast<uint8_t>(c);
  return mix(hash);
}

std::optional<int64_t> parse_seconds(std::string_view text, bool allow_decimal_comma) {
  constexpr uint64_t kMaxExponent = 400;
  constexpr __uint128_t kMax = std::numeric_limits<int64_t>::max();
  const bool negative = take_sign(text);
  int64_t exponent = 9;
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    std::string_view suffix = text.substr(e + 1);
    const bool down = take_sign(suffix);
    const std::optional<uint64_t> power = parse_whole(suffix);
    if (!power || *power > kMaxExponent) return std::nullopt;
    exponent += down ? -static_cast<int64_t>(*power) : static_cast<int64_t>(*power);
    text = text.substr(0, e);
  }

  __uint128_t value = 0;
  bool has_digit = false;
  bool in_fraction = false;
  for (const char c : text) {
    if (!in_fraction && (c == '.' || (c == ',' && allow_decimal_comma))) {
      in_fraction = true;
      continue;
    }
    if (c < '0' || c > '9') return std::nullopt;
    has_digit = true;
    if (value <= kMax) {
      value = value * 10 + (c - '0');
    } else {
      ++exponent;
    }
    if (in_fraction) --exponent;
  }
  for (; exponent < 0 && value != 0; ++exponent) value /= 10;
  for (; exponent > 0 && value <= kMax; --exponent) value *= 10;
  if (!has_digit || value > kMax) return std::nullopt;
  return negative ? -static_cast<int64_t>(value) : static_cast<int64_t>(value);
}

}  // namespace zonesim

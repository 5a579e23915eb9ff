// Reads the numbers of a text trace exactly, with no floating point and no locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace zonesim {

// Decimal, or hexadecimal after 0x. Allows the ".0" that a data frame gives a column with gaps.
std::optional<uint64_t> parse_whole(std::string_view text);

// A number that stands for a text, the same on every machine.
uint64_t hash_text(std::string_view text);

// Seconds such as 12, -0.5 or 1.5e-06, to nanoseconds; finer digits are dropped.
std::optional<int64_t> parse_seconds(std::string_view text, bool allow_decimal_comma);

}  // namespace zonesim

// Text helpers that the library and zonesim share: reading numbers, and wording the error for an
// unknown name.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace uzone::internal {

// A decimal such as 1.5, times `factor`, if that is a whole number that fits.
std::optional<uint64_t> scale_decimal(std::string_view number, uint64_t factor);

// "512", "64k" or "1.5M".
std::optional<uint64_t> parse_count(std::string_view text);

// "a, b or c".
std::string list_words(std::span<const std::string> words, std::string_view conjunction);

// "unknown key 'sise' (did you mean size?): expected size or slot".
std::string unknown_word(std::string_view kind, std::string_view word,
                         std::span<const std::string> known);

}  // namespace uzone::internal

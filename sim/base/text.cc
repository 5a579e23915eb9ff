// Escaping and alignment on utf8proc.
#include "sim/base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "zone/text/words.h"

namespace zonesim {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// Controls, line separators, and the marks that reorder what follows them.
constexpr Range kUnprintable[] = {
    {0, 0x1f}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
bool within(std::span<const Range> ranges, char32_t code) {
  return std::any_of(ranges.begin(), ranges.end(),
                     [&](Range range) { return range.first <= code && code <= range.last; });
}

struct Character {
  char32_t code;
  size_t length;
};

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

// An invalid byte decodes as one NUL, which is unprintable too.
Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  if (length < 0) return {0, 1};
  return {static_cast<char32_t>(code), static_cast<size_t>(length)};
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (within(kUnprintable, code)) {
      for (const char byte : text.substr(0, length)) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(code));
    text.remove_prefix(length);
  }
  return width;
}

std::string without_middle(std::string_view text, size_t bytes) {
  size_t head = 0;
  size_t tail = 0;
  for (; text.size() - tail > bytes; tail += first_character(text.substr(tail)).length) {
    if (tail <= bytes) head = tail;
  }
  return fmt::format("{}…{}", text.substr(0, head), text.substr(tail));
}

std::string folded(std::string_view text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                     UTF8PROC_IGNORE | UTF8PROC_LUMP | UTF8PROC_STRIPCC);
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(bytes_of(text), std::ssize(text), &mapped, kOptions);
  if (length < 0) return std::string(text);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  return {mapped, mapped + length};
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && text.find_first_of(" \t\n\"'`$&|;<>()[]{}*?!#~\\") == text.npos)
    return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string list_words(std::span<const std::string> words, std::string_view conjunction) {
  return uzone::internal::list_words(words, conjunction);
}

std::string unknown_word(std::string_view kind, std::string_view word,
                         std::span<const std::string> known) {
  return uzone::internal::unknown_word(kind, word, known);
}

}  // namespace zonesim

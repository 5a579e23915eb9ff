// Keeping a user's text harmless in the terminal, and wording lists and corrections.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace zonesim {

// Valid UTF-8 on one line: control characters, direction overrides and invalid bytes become \xNN.
std::string printable(std::string_view text);

// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

// Keeps at most `bytes` from each end, in whole characters, with an ellipsis between them. The text
// must be longer than 2 * bytes.
std::string without_middle(std::string_view text, size_t bytes);

// Returns a form that is equal for texts that differ only in case, width, invisible characters, or
// how an accent is encoded. Invalid UTF-8 stays as it is.
std::string folded(std::string_view text);

// The text as one word of a shell command: in single quotes, if it needs them.
std::string shell_word(std::string_view text);

// "a", "a or b", "a, b or c", with the given last word.
std::string list_words(std::span<const std::string> words, std::string_view conjunction);

// "unknown policy 'umma' (did you mean uma?): expected uma or none".
std::string unknown_word(std::string_view kind, std::string_view word,
                         std::span<const std::string> known);

}  // namespace zonesim

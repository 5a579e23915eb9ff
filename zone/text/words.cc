#include "zone/text/words.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace uzone::internal {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (lower(c) != lower(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<uint64_t> scale_decimal(std::string_view number, uint64_t factor) {
  // With at most this many digits, the product with any factor fits 128 bits.
  constexpr size_t kMaxLength = 24;
  if (number.empty() || number == "." || number.size() > kMaxLength) return std::nullopt;
  __uint128_t digits = 0;
  __uint128_t divisor = 1;
  bool in_fraction = false;
  for (const char c : number) {
    if (c == '.') {
      if (in_fraction) return std::nullopt;
      in_fraction = true;
      continue;
    }
    if (c < '0' || c > '9') return std::nullopt;
    digits = digits * 10 + (c - '0');
    if (in_fraction) divisor *= 10;
  }
  digits *= factor;
  if (digits % divisor != 0 || digits / divisor > UINT64_MAX) return std::nullopt;
  return static_cast<uint64_t>(digits / divisor);
}

std::optional<uint64_t> parse_count(std::string_view text) {
  constexpr std::pair<char, uint64_t> kSuffixes[] = {
      {'k', 1000}, {'K', 1000}, {'M', 1'000'000}, {'G', 1'000'000'000}, {'T', 1'000'000'000'000}};
  for (const auto& [suffix, factor] : kSuffixes) {
    if (text.ends_with(suffix)) return scale_decimal(text.substr(0, text.size() - 1), factor);
  }
  return scale_decimal(text, 1);
}

std::string list_words(std::span<const std::string> words, std::string_view conjunction) {
  std::string result;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) result += i + 1 < words.size() ? ", " : " " + std::string(conjunction) + " ";
    result += words[i];
  }
  return result;
}

std::string unknown_word(std::string_view kind, std::string_view word,
                         std::span<const std::string> known) {
  std::string hint;
  size_t nearest = std::min<size_t>(3, (word.size() + 1) / 2 + 1);
  for (const std::string& candidate : known) {
    const size_t distance = edit_distance(word, candidate);
    if (distance >= nearest) continue;
    nearest = distance;
    hint = " (did you mean " + candidate + "?)";
  }
  return "unknown " + std::string(kind) + " '" + std::string(word) + "'" + hint + ": expected " +
         list_words(known, "or");
}

}  // namespace uzone::internal

// Which bin holds a free block of a given size, and which bins are not empty.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace zonesim::heap {

inline constexpr uint32_t kWord = 4;       // every size and address is a multiple
inline constexpr uint32_t kLeastSize = 8;  // room for a free block's two links
inline constexpr uint32_t kExactBins = 256;
inline constexpr uint32_t kBins = kExactBins + 24;

// Exact bins are a word apart. Each of the others spans a power of two.
constexpr uint32_t bin_of(uint64_t size) {
  const uint64_t words = (size - kLeastSize) / kWord;
  return words < kExactBins ? words : kExactBins + std::bit_width(words / kExactBins) - 1;
}

class BinMap {
 public:
  void set(uint32_t bin) { words_[bin / 64] |= uint64_t{1} << bin % 64; }
  void clear(uint32_t bin) { words_[bin / 64] &= ~(uint64_t{1} << bin % 64); }

  // The first bin set at or after `bin`, or kBins.
  uint32_t next(uint32_t bin) const {
    uint32_t word = bin / 64;
    uint64_t bits = words_[word] & ~uint64_t{0} << bin % 64;
    while (bits == 0) {
      if (++word == words_.size()) return kBins;
      bits = words_[word];
    }
    return word * 64 + std::countr_zero(bits);
  }

 private:
  std::array<uint64_t, kBins / 64 + 1> words_ = {};
};

}  // namespace zonesim::heap

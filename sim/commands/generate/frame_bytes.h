// The start of a frame under construction, in network byte order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace zonesim {

class FrameBytes {
 public:
  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }
  void clear() { size_ = 0; }

  // Appends the low kBytes of `value`.
  template <size_t kBytes>
  FrameBytes& put(uint64_t value) {
    for (size_t i = kBytes; i-- > 0;) bytes_.at(size_++) = static_cast<char>(value >> 8 * i);
    return *this;
  }

  FrameBytes& put(std::string_view text) {
    for (const char letter : text) put<1>(letter);
    return *this;
  }

  // Adds up the 16-bit words from `begin` to the end, as RFC 1071 does.
  uint32_t sum_from(size_t begin) const {
    uint32_t sum = 0;
    for (size_t i = begin; i < size_; ++i) {
      sum += uint32_t{static_cast<uint8_t>(bytes_[i])} << ((i - begin) % 2 == 0 ? 8 : 0);
    }
    return sum;
  }

  // Turns a sum into a checksum, and writes it over the two bytes at `at`.
  void set_checksum(size_t at, uint32_t sum) {
    while (sum > 0xffff) sum = (sum >> 16) + (sum & 0xffff);
    const uint32_t checksum = ~sum;
    bytes_[at] = static_cast<char>(checksum >> 8);
    bytes_[at + 1] = static_cast<char>(checksum);
  }

 private:
  std::array<char, 256> bytes_{};
  size_t size_ = 0;
};

}  // namespace zonesim

// The small-object cache: freed blocks, not yet coalesced, found again by their exact size.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace zonesim::heap {

// A block is its offset in the heap, and 0 is none.
class SmallCache {
 public:
  static constexpr uint32_t kEntries = 64;

  // An entry's bin is kept in a byte, so that all can be compared at once.
  static constexpr bool takes(uint32_t bin) { return bin <= UINT8_MAX - 1; }

  uint32_t get(uint32_t bin) {
    const auto* tag = static_cast<uint8_t*>(std::memchr(tags_.data(), bin + 1, kEntries));
    return tag == nullptr ? 0 : remove(tag - tags_.data());
  }

  uint32_t get_any() { return used_ == 0 ? 0 : remove(std::countr_zero(used_)); }

  // Returns the block that had to make room. Entries take turns at that.
  uint32_t put(uint32_t bin, uint32_t block) {
    const uint32_t entry = ~used_ != 0 ? std::countr_one(used_) : turn_++ % kEntries;
    used_ |= uint64_t{1} << entry;
    tags_[entry] = bin + 1;
    return std::exchange(blocks_[entry], block);
  }

 private:
  uint32_t remove(uint32_t entry) {
    used_ &= ~(uint64_t{1} << entry);
    tags_[entry] = 0;
    return std::exchange(blocks_[entry], 0);
  }

  alignas(64) std::array<uint8_t, kEntries> tags_ = {};  // bin + 1, or 0
  std::array<uint32_t, kEntries> blocks_ = {};
  uint64_t used_ = 0;
  uint32_t turn_ = 0;
};

}  // namespace zonesim::heap

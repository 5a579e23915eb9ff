// The framing of a compact trace: its header, and blocks that are whole and have the right sum.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sim/input/io/byte_window.h"

namespace zonesim {

class CompactBlocks {
 public:
  // Reads the header at once. This and next() throw InputError.
  explicit CompactBlocks(ByteWindow window);

  // The records of the next block, valid until the next call. Empty once no whole block is left.
  std::optional<std::span<const uint8_t>> next();

  // Where the last whole block ends, and how many bytes have been seen beyond it.
  uint64_t whole_bytes() const { return window_.offset(); }
  size_t bytes_left() const { return window_.size(); }
  bool has_more() { return fill(1); }

  // Throws InputError about the byte at offset `into` in the last block's records.
  [[noreturn]] void refuse_record(size_t into, std::string_view cause) const;
  [[noreturn]] void refuse(uint64_t offset, std::string_view cause) const;

 private:
  bool fill(size_t bytes);
  [[noreturn]] void refuse_block(std::string_view cause) const;

  ByteWindow window_;
  uint64_t records_offset_ = 0;
  bool has_ended_ = false;
};

}  // namespace zonesim

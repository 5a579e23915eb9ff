// Turns calls into the blocks of a compact trace. It does no I/O, and is for one thread.
#pragma once

#include <uzone/zone/record/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace uzone::internal::trace {

class Encoder {
 public:
  // A block is due once it has this many bytes, and has room for one more record.
  static constexpr size_t kBlockBytes = size_t{64} << 10;
  static constexpr size_t kMostRecordBytes = 64 + kMostNameBytes;

  static std::string file_header();

  // Each adds one record. If the block is_due() afterwards, call take_block() before adding
  // another.
  void add(const Call& call);
  void add(const Zone& zone);
  void add(Loss why, uint64_t calls);
  void add_end();

  // The bytes in the block so far, with its header.
  size_t size() const { return at_ - block_.get(); }
  bool empty() const { return size() == kBlockHeaderBytes; }
  bool is_due() const { return size() >= kBlockBytes; }
  // Valid until the next record is added.
  std::string_view take_block();

 private:
  static uint8_t* put(uint8_t* at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<uint8_t>(number | 0x80);
    *at = static_cast<uint8_t>(number);
    return at + 1;
  }
  void add_note(uint8_t kind, const uint8_t* body, const uint8_t* end);

  std::unique_ptr<uint8_t[]> block_ = std::make_unique<uint8_t[]>(kBlockBytes + kMostRecordBytes);
  uint8_t* at_ = block_.get() + kBlockHeaderBytes;
  Call last_ = {.count = 0};
};

inline void Encoder::add(const Call& call) {
  uint8_t* const first = at_;
  uint8_t kind = call.kind;
  const uint64_t time_ns = std::max(call.time_ns, last_.time_ns);
  uint8_t* at = put(first + 1, time_ns - last_.time_ns);
  last_.time_ns = time_ns;
  const auto put_if_new = [&](auto number, auto& last, uint8_t follows) {
    if (number == last) return;
    at = put(at, last = number);
    kind |= follows;
  };
  if ((kind & kBulk) != 0) put_if_new(call.count, last_.count, kCountFollows);
  put_if_new(call.cpu, last_.cpu, kCpuFollows);
  put_if_new(call.zone, last_.zone, kZoneFollows);
  *first = kind;
  at_ = at;
}

}  // namespace uzone::internal::trace

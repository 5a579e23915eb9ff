#include <uzone/zone/record/encoder.h>

#include <array>
#include <span>

namespace uzone::internal::trace {
namespace {

void put_word(uint8_t* at, uint32_t word) {
  for (int i = 0; i < 4; ++i) at[i] = static_cast<uint8_t>(word >> 8 * i);
}

// RFC 1950. The library links nothing but libc and liburcu, so zlib's is out of reach. Over one
// block the sums cannot overflow.
uint32_t adler32(std::span<const uint8_t> bytes) {
  constexpr uint64_t kPrime = 65521;
  uint64_t low = 1;
  uint64_t high = 0;
  for (const uint8_t byte : bytes) high += low += byte;
  return static_cast<uint32_t>(high % kPrime << 16 | low % kPrime);
}

}  // namespace

std::string Encoder::file_header() {
  std::array<uint8_t, 4> version;
  put_word(version.data(), kVersion);
  return std::string(kMagic).append(version.begin(), version.end());
}

void Encoder::add(const Zone& zone) {
  const std::string_view name = std::string_view(zone.name).substr(0, kMostNameBytes);
  std::array<uint8_t, kMostRecordBytes> body;
  uint8_t* at = body.data();
  for (const uint64_t number : {static_cast<uint64_t>(zone.origin), zone.item_size, zone.limit,
                                zone.cache_size, uint64_t{zone.joined_late}, name.size()}) {
    at = put(at, number);
  }
  add_note(kZoneNote, body.data(), std::ranges::copy(name, at).out);
}

void Encoder::add(Loss why, uint64_t calls) {
  std::array<uint8_t, kMostRecordBytes> body;
  add_note(kLossNote, body.data(), put(put(body.data(), static_cast<uint64_t>(why)), calls));
}

void Encoder::add_end() { add_note(kEndNote, nullptr, nullptr); }

void Encoder::add_note(uint8_t kind, const uint8_t* body, const uint8_t* end) {
  *at_ = kind;
  at_ = std::copy(body, end, put(at_ + 1, end - body));
}

std::string_view Encoder::take_block() {
  uint8_t* const records = block_.get() + kBlockHeaderBytes;
  const std::string_view block(reinterpret_cast<const char*>(block_.get()), size());
  put_word(block_.get(), static_cast<uint32_t>(at_ - records));
  put_word(block_.get() + 4, adler32({records, at_}));
  at_ = records;
  return block;
}

}  // namespace uzone::internal::trace

// Tells a file that was cut, which is read as far as it goes, from one that was damaged.
#include "sim/input/trace/compact_blocks.h"

#include <fmt/core.h>
#include <uzone/zone/record/format.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/input/io/bytes.h"
#include "sim/input/io/decompress.h"

namespace zonesim {
namespace {

namespace format = uzone::internal::trace;

constexpr uLong kEmptySum = 1;

uint32_t word_at(const uint8_t* bytes) { return load<uint32_t>(bytes, std::endian::little); }

bool starts_with_sum(std::span<const uint8_t> bytes, uint32_t wanted) {
  uLong sum = kEmptySum;
  return std::ranges::any_of(
      bytes, [&](const uint8_t& byte) { return (sum = adler32(sum, &byte, 1)) == wanted; });
}

}  // namespace

CompactBlocks::CompactBlocks(ByteWindow window) : window_(std::move(window)) {
  has_ended_ = !fill(format::kFileHeaderBytes);
  if (std::memcmp(window_.data(), format::kMagic.data(),
                  std::min(window_.size(), format::kMagic.size())) != 0) {
    refuse(0, "the compact trace's first bytes are damaged; was it copied as text?");
  }
  if (has_ended_) return;
  const uint32_t version = word_at(window_.data() + format::kMagic.size());
  if (version == 0) refuse(format::kMagic.size(), "the version is 0, so the header is damaged");
  if (version > format::kVersion) {
    refuse(format::kMagic.size(),
           fmt::format("the compact trace is of version {}, and this zonesim reads up to version "
                       "{}; use a newer zonesim",
                       version, format::kVersion));
  }
  window_.consume(format::kFileHeaderBytes);
}

std::optional<std::span<const uint8_t>> CompactBlocks::next() {
  constexpr size_t kHeader = format::kBlockHeaderBytes;
  has_ended_ = has_ended_ || !fill(kHeader);
  if (has_ended_) return std::nullopt;
  const uint32_t length = word_at(window_.data());
  const uint32_t sum = word_at(window_.data() + sizeof length);
  if (length > format::kMostBlockBytes) {
    refuse_block(fmt::format("its length is {}, over the limit of {} bytes", length,
                             format::kMostBlockBytes));
  }
  has_ended_ = !fill(kHeader + length);
  if (has_ended_) {
    // A corrupt length that is too large looks like a truncated file. But then the records are all
    // there, and some prefix of the bytes matches the checksum.
    if (starts_with_sum({window_.data() + kHeader, window_.size() - kHeader}, sum))
      refuse_block(fmt::format("its length is {}, but its checksum is of fewer bytes", length));
    return std::nullopt;
  }
  const std::span records(window_.data() + kHeader, length);
  if (adler32(kEmptySum, records.data(), length) != sum)
    refuse_block("its checksum does not match");
  records_offset_ = window_.offset() + kHeader;
  window_.consume(kHeader + length);
  return records;
}

bool CompactBlocks::fill(size_t bytes) {
  try {
    return window_.fill(bytes);
  } catch (const CutShort&) {
    return false;
  }
}

void CompactBlocks::refuse_block(std::string_view cause) const {
  refuse(window_.offset(),
         fmt::format("the block is damaged: {}; 'head -c {}' of the uncompressed file keeps what "
                     "is whole",
                     cause, window_.offset()));
}

void CompactBlocks::refuse_record(size_t into, std::string_view cause) const {
  refuse(records_offset_ + into, cause);
}

void CompactBlocks::refuse(uint64_t offset, std::string_view cause) const {
  throw InputError(fmt::format("{}: offset {}: {}", window_.name(), offset, cause));
}

}  // namespace zonesim

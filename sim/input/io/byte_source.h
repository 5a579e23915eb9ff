// What the readers read. A decompressor is a ByteSource over another.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "sim/base/file.h"

namespace zonesim {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills some of `into`, and returns how much: 0 only at the end.
  virtual size_t read(std::span<uint8_t> into) = 0;
};

// Reads from the start, whatever other sources of the same file have read.
class FileSource final : public ByteSource {
 public:
  explicit FileSource(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  size_t read(std::span<uint8_t> into) override {
    const size_t got = file_->read(offset_, into);
    offset_ += got;
    return got;
  }

 private:
  std::shared_ptr<const File> file_;
  uint64_t offset_ = 0;
};

}  // namespace zonesim

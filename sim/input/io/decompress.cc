// Two decompressors: zlib for gzip, and libarchive for the rest.
#include "sim/input/io/decompress.h"

#include <archive.h>
#include <fmt/core.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <new>
#include <string_view>
#include <utility>

namespace zonesim {
namespace {

using namespace std::string_view_literals;

struct Compression {
  std::string_view magic;
  const char* name;
  int (*enable)(archive*);  // null for gzip
};

constexpr Compression kCompressions[] = {
    {"\x1f\x8b"sv, "gzip", nullptr},
    {"\x28\xb5\x2f\xfd"sv, "zstd", archive_read_support_filter_zstd},
    {"\x50\x2a\x4d\x18"sv, "zstd", archive_read_support_filter_zstd},  // as pzstd starts
    {"\xfd\x37zXZ"sv, "xz", archive_read_support_filter_xz},
    {"BZh"sv, "bzip2", archive_read_support_filter_bzip2},
    {"\x04\x22\x4d\x18"sv, "lz4", archive_read_support_filter_lz4},
    {"\x02\x21\x4c\x18"sv, "lz4", archive_read_support_filter_lz4},  // the legacy frame
};

class Decompressor : public ByteSource {
 public:
  Decompressor(ByteWindow packed, const Compression& compression)
      : packed_(std::move(packed)), compression_(compression) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

 protected:
  [[noreturn]] void refuse_cut() const {
    throw CutShort(fmt::format("{}: the {} data is cut short at offset {}", packed_.name(),
                               compression_.name, packed_.offset()));
  }

  [[noreturn]] void refuse_corrupt(const char* cause) const {
    throw InputError(fmt::format("{}: the {} data is corrupt at or before offset {}: {}",
                                 packed_.name(), compression_.name, packed_.offset(),
                                 cause != nullptr ? cause : "it cannot be unpacked"));
  }

  ByteWindow packed_;
  const Compression& compression_;
};

// libarchive does not check gzip's checksum, so through it a damaged file would be misread.
class Gzip final : public Decompressor {
 public:
  Gzip(ByteWindow packed, const Compression& compression)
      : Decompressor(std::move(packed), compression) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  size_t read(std::span<uint8_t> into) override {
    stream_.next_out = into.data();
    stream_.avail_out = into.size();
    while (stream_.avail_out == into.size()) {
      if (member_ended_ && !start_member()) return 0;
      packed_.fill(1);  // even with no input left, zlib may hold output
      stream_.next_in = packed_.data();
      stream_.avail_in = packed_.size();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      packed_.consume(packed_.size() - stream_.avail_in);
      member_ended_ = status == Z_STREAM_END;
      if (status == Z_BUF_ERROR) refuse_cut();
      if (status != Z_OK && !member_ended_) refuse_corrupt(stream_.msg);
    }
    return into.size() - stream_.avail_out;
  }

 private:
  // Files may be concatenated, and padded with zeros.
  bool start_member() {
    while (packed_.fill(1) && *packed_.data() == 0) packed_.consume(1);
    if (packed_.size() == 0) return false;
    inflateReset(&stream_);
    return true;
  }

  z_stream stream_{};
  bool member_ended_ = false;
};

class Libarchive final : public Decompressor {
 public:
  Libarchive(ByteWindow packed, const Compression& compression)
      : Decompressor(std::move(packed), compression) {
    if (archive_ == nullptr) throw std::bad_alloc();
    // Anything but ARCHIVE_OK means that it would run an outside program.
    if (compression.enable(archive_.get()) != ARCHIVE_OK) {
      throw InputError(fmt::format("{}: this system's libarchive cannot read {}; unpack it first",
                                   packed_.name(), compression.name));
    }
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
    if (archive_filter_count(archive_.get()) < 2) refuse_corrupt("its header is not valid");
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    empty_ = status == ARCHIVE_EOF && archive_error_string(archive_.get()) == nullptr;
    if (status != ARCHIVE_OK && !empty_) fail();
  }

  size_t read(std::span<uint8_t> into) override {
    // By the block, because archive_read_data() drops what it has copied when it meets an error.
    while (block_.empty() && !empty_) {
      const void* data = nullptr;
      size_t size = 0;
      la_int64_t offset = 0;
      const int status = archive_read_data_block(archive_.get(), &data, &size, &offset);
      empty_ = status == ARCHIVE_EOF;
      if (status != ARCHIVE_OK && !empty_) fail();
      block_ = {static_cast<const uint8_t*>(data), size};
    }
    const size_t count = std::min(into.size(), block_.size());
    std::copy_n(block_.begin(), count, into.begin());
    block_ = block_.subspan(count);
    return count;
  }

 private:
  // No exception may pass through C.
  static la_ssize_t supply(archive*, void* context, const void** bytes) noexcept {
    Libarchive& self = *static_cast<Libarchive*>(context);
    try {
      self.starved_ = !self.packed_.fill(1);
    } catch (...) {
      self.read_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    *bytes = self.packed_.data();
    const size_t size = self.packed_.size();
    self.packed_.consume(size);
    return static_cast<la_ssize_t>(size);
  }

  [[noreturn]] void fail() const {
    if (read_error_) std::rethrow_exception(read_error_);
    if (archive_errno(archive_.get()) == ENOMEM) {
      throw InputError(fmt::format("{}: not enough memory to unpack its {} data", packed_.name(),
                                   compression_.name));
    }
    if (starved_) refuse_cut();
    refuse_corrupt(archive_error_string(archive_.get()));
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::span<const uint8_t> block_;
  std::exception_ptr read_error_;
  bool starved_ = false;  // it asked for more than the file has
  bool empty_ = false;
};

}  // namespace

ByteWindow content_of(std::shared_ptr<const File> file) {
  constexpr size_t kLongestMagic = 5;
  const std::string name = file->name();
  ByteWindow window(std::make_unique<FileSource>(std::move(file)), name);
  window.fill(kLongestMagic);
  const std::string_view start(reinterpret_cast<const char*>(window.data()), window.size());
  for (const Compression& compression : kCompressions) {
    if (!start.starts_with(compression.magic)) continue;
    if (compression.enable == nullptr) {
      return {std::make_unique<Gzip>(std::move(window), compression), name};
    }
    return {std::make_unique<Libarchive>(std::move(window), compression), name};
  }
  return window;
}

}  // namespace zonesim

// libarchive would serve all five formats, but it checks no gzip checksum, takes a damaged later
// stream for the end of the file, and refuses zstd's long windows.
#include "sim/input/io/codec.h"

#include <bzlib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "sim/input/io/bytes.h"

namespace zonesim {
namespace {

using namespace std::string_view_literals;

constexpr const char* kDamaged = "it is damaged, or its checksum is wrong";

void need_memory(bool got) {
  if (!got) throw std::bad_alloc();
}

// zlib, libbz2 and liblzma give their streams' fields the same names, and none writes its input.
template <class Stream>
std::pair<int, size_t> pump(Stream& stream, ByteWindow& packed, std::span<uint8_t> into, auto run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<uint8_t*>(packed.data()));
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(into.data());
  stream.avail_out = into.size();
  const int status = run();
  packed.consume(packed.size() - stream.avail_in);
  return {status, into.size() - stream.avail_out};
}

class Gzip final : public Codec {
 public:
  Gzip() {
    constexpr int kGzipWrapper = 16;
    need_memory(inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) == Z_OK);
  }
  ~Gzip() override { inflateEnd(&stream_); }

  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    const auto [status, produced] =
        pump(stream_, packed, into, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    need_memory(status != Z_MEM_ERROR);
    if (status == Z_OK || status == Z_BUF_ERROR || status == Z_STREAM_END) {
      return {produced, status == Z_STREAM_END};
    }
    return {.fault = stream_.msg != nullptr ? stream_.msg : kDamaged};
  }

 private:
  z_stream stream_{};
};

class Bzip2 final : public Codec {
 public:
  Bzip2() { need_memory(BZ2_bzDecompressInit(&stream_, 0, 0) == BZ_OK); }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    const auto [status, produced] =
        pump(stream_, packed, into, [&] { return BZ2_bzDecompress(&stream_); });
    need_memory(status != BZ_MEM_ERROR);
    return {produced, status == BZ_STREAM_END, status < 0 ? kDamaged : nullptr};
  }

 private:
  bz_stream stream_{};
};

class Xz final : public Codec {
 public:
  Xz() { need_memory(lzma_stream_decoder(&stream_, UINT64_MAX, 0) == LZMA_OK); }
  ~Xz() override { lzma_end(&stream_); }

  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    const auto [status, produced] =
        pump(stream_, packed, into, [&] { return lzma_code(&stream_, LZMA_RUN); });
    need_memory(status != LZMA_MEM_ERROR);
    const bool is_sound =
        status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
    return {produced, status == LZMA_STREAM_END, is_sound ? nullptr : kDamaged};
  }

 private:
  lzma_stream stream_{};
};

class Zstd final : public Codec {
 public:
  Zstd() {
    need_memory(context_ != nullptr);
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &out, &in);
    packed.consume(in.pos);
    need_memory(ZSTD_getErrorCode(status) != ZSTD_error_memory_allocation);
    return {out.pos, status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Lz4 final : public Codec {
 public:
  Lz4() { need_memory(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION) == 0); }
  ~Lz4() override { LZ4F_freeDecompressionContext(context_); }

  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    size_t consumed = packed.size();
    size_t produced = into.size();
    const size_t status =
        LZ4F_decompress(context_, into.data(), &produced, packed.data(), &consumed, nullptr);
    packed.consume(consumed);
    return {produced, status == 0, LZ4F_isError(status) != 0 ? LZ4F_getErrorName(status) : nullptr};
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

// What `lz4 -l` writes, which liblz4 has no reader for: blocks behind their lengths, and no end
// mark.
class LegacyLz4 final : public Codec {
 public:
  Step step(ByteWindow& packed, std::span<uint8_t> into) override {
    if (!std::exchange(started_, true)) packed.consume(kWord);
    if (unread_.empty()) {
      if (!packed.fill(kWord)) return {.ended = true};
      const auto length = load<uint32_t>(packed.data(), std::endian::little);
      // No block is this long, so it is the next stream's magic number.
      if (length == 0 || length > LZ4_COMPRESSBOUND(kBlockBytes)) return {.ended = true};
      if (!packed.fill(kWord + length)) return {};
      const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data() + kWord),
                                           block_.data(), static_cast<int>(length), kBlockBytes);
      if (size < 0) return {.fault = kDamaged};
      packed.consume(kWord + length);
      unread_ = std::span(block_).first(size);
    }
    const size_t count = std::min(into.size(), unread_.size());
    std::copy_n(unread_.begin(), count, into.begin());
    unread_ = unread_.subspan(count);
    return {count};
  }

 private:
  static constexpr size_t kWord = 4;
  static constexpr int kBlockBytes = 8 << 20;

  std::vector<char> block_ = std::vector<char>(kBlockBytes);
  std::span<const char> unread_;
  bool started_ = false;
};

template <class Kind>
std::unique_ptr<Codec> start() {
  return std::make_unique<Kind>();
}

constexpr Compression kCompressions[] = {
    {"\x1f\x8b"sv, "gzip", start<Gzip>},       {"\x28\xb5\x2f\xfd"sv, "zstd", start<Zstd>},
    {"\xfd\x37zXZ"sv, "xz", start<Xz>},        {"BZh"sv, "bzip2", start<Bzip2>},
    {"\x04\x22\x4d\x18"sv, "lz4", start<Lz4>}, {"\x02\x21\x4c\x18"sv, "lz4", start<LegacyLz4>},
};

}  // namespace

std::span<const Compression> compressions() { return kCompressions; }

}  // namespace zonesim

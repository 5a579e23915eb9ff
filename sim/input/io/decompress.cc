// Unpacks each stream with its format's own library, and accounts for every byte between and after
// them. libarchive would serve all five formats, but it checks no gzip checksum, takes a damaged
// later stream for the end of the file, and refuses zstd's long windows.
#include "sim/input/io/decompress.h"

#include <bzlib.h>
#include <fmt/core.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/input/io/bytes.h"

namespace zonesim {
namespace {

// One compressed stream.
class Codec {
 public:
  struct Step {
    size_t produced = 0;
    bool ended = false;           // the stream is whole, and all of it has been delivered
    const char* fault = nullptr;  // why it is corrupt
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Consumes some of `packed`, never past the stream's end, and fills some of `into`. It does
  // neither only if the input has run out. Throws std::bad_alloc.
  virtual Step step(ByteWindow& packed, std::span<uint8_t> into) = 0;
};

struct Compression {
  std::string_view magic;
  const char* name;
  std::unique_ptr<Codec> (*start)();
};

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

// As long as any magic number, or all that is left.
std::string_view start_of(ByteWindow& window) {
  constexpr size_t kLongestMagic = 5;
  return window.peek(kLongestMagic);
}

const Compression* compression_of(std::string_view start) {
  for (const Compression& compression : kCompressions) {
    if (start.starts_with(compression.magic)) return &compression;
  }
  return nullptr;
}

// zstd and lz4 share these frames, which hold no data. pzstd starts with one.
bool is_skippable_frame(std::string_view start) {
  return !start.empty() && (start[0] & 0xf0) == 0x50 && start.substr(1).starts_with("\x2a\x4d\x18");
}

class Decompressor final : public ByteSource {
 public:
  explicit Decompressor(ByteWindow packed) : packed_(std::move(packed)) {}

  size_t read(std::span<uint8_t> into) override try {
    while (codec_ != nullptr || start_stream()) {
      packed_.fill(1);  // even with no input left, the codec may hold output
      const uint64_t before = packed_.offset();
      const Codec::Step step = codec_->step(packed_, into);
      if (step.fault != nullptr) refuse_corrupt(step.fault);
      if (step.ended) codec_.reset();
      if (step.produced > 0) return step.produced;
      if (!step.ended && packed_.offset() == before) refuse_cut();
    }
    return 0;
  } catch (const std::bad_alloc&) {
    throw InputError(
        fmt::format("{}: not enough memory to unpack its {} data", packed_.name(), format_));
  }

 private:
  // Files may be concatenated, and padded with zeros. False at the end of the last.
  bool start_stream() {
    while (true) {
      while (packed_.fill(1) && *packed_.data() == 0) packed_.consume(1);
      if (!is_skippable_frame(start_of(packed_))) break;
      skip_frame();
    }
    const std::string_view start = start_of(packed_);
    if (start.empty()) return false;
    if (const Compression* compression = compression_of(start)) {
      format_ = compression->name;
      codec_ = compression->start();
      return true;
    }
    const auto is_begun = [&](const Compression& one) { return one.magic.starts_with(start); };
    if (std::ranges::any_of(kCompressions, is_begun)) refuse_cut();
    throw InputError(fmt::format(
        "{0}: the {1} data is corrupt at offset {2}: what follows is a damaged stream or trailing "
        "garbage; 'head -c {2}' keeps what is whole",
        packed_.name(), format_, packed_.offset()));
  }

  void skip_frame() {
    constexpr size_t kHeaderBytes = 8;
    if (!packed_.fill(kHeaderBytes)) refuse_cut();
    uint64_t left = kHeaderBytes + load<uint32_t>(packed_.data() + 4, std::endian::little);
    while (left > 0) {
      if (!packed_.fill(1)) refuse_cut();
      const size_t count = std::min<uint64_t>(left, packed_.size());
      packed_.consume(count);
      left -= count;
    }
  }

  [[noreturn]] void refuse_cut() const {
    throw CutShort(fmt::format("{}: the {} data is cut short at offset {}", packed_.name(), format_,
                               packed_.offset() + packed_.size()));
  }

  [[noreturn]] void refuse_corrupt(const char* cause) const {
    throw InputError(fmt::format("{}: the {} data is corrupt near offset {}: {}", packed_.name(),
                                 format_, packed_.offset(), cause));
  }

  ByteWindow packed_;
  std::unique_ptr<Codec> codec_;  // null between streams
  const char* format_ = "zstd or lz4";
};

// Keeps what it reads, since a pipe will not give it again.
class SampledPipe final : public ByteSource {
 public:
  SampledPipe(const File& pipe, std::vector<uint8_t>& sample) : pipe_(pipe), sample_(sample) {}

  size_t read(std::span<uint8_t> into) override {
    constexpr size_t kMostBytes = size_t{16} << 20;
    if (sample_.size() >= kMostBytes)
      throw InputError(pipe_.name() + ": is in an unknown format: its first 16 MiB have no header");
    const std::span<uint8_t> got = into.first(pipe_.read(0, into));
    sample_.insert(sample_.end(), got.begin(), got.end());
    return got.size();
  }

 private:
  const File& pipe_;
  std::vector<uint8_t>& sample_;
};

}  // namespace

ByteWindow content_of(std::shared_ptr<const File> file) {
  const std::string name = file->name();
  return content_of(std::make_unique<FileSource>(std::move(file)), name);
}

ByteWindow content_of(std::unique_ptr<ByteSource> source, const std::string& name) {
  ByteWindow window(std::move(source), name);
  const std::string_view start = start_of(window);
  if (compression_of(start) == nullptr && !is_skippable_frame(start)) return window;
  return {std::make_unique<Decompressor>(std::move(window)), name};
}

std::unique_ptr<File> copy_pipe(const File& pipe, const std::function<void(ByteWindow)>& check) {
  std::vector<uint8_t> bytes;
  check(content_of(std::make_unique<SampledPipe>(pipe, bytes), pipe.name()));
  std::unique_ptr<File> copy = File::temporary(pipe.name());
  copy->append(std::as_bytes(std::span(bytes)));
  bytes.resize(size_t{1} << 18);
  while (const size_t got = pipe.read(0, bytes))
    copy->append(std::as_bytes(std::span(bytes).first(got)));
  return copy;
}

}  // namespace zonesim

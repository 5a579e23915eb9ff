// Walks a file's compressed streams, and accounts for every byte between and after them.
#include "sim/input/io/decompress.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/input/io/bytes.h"
#include "sim/input/io/codec.h"

namespace zonesim {
namespace {

// As long as any magic number, or all that is left.
std::string_view start_of(ByteWindow& window) {
  constexpr size_t kLongestMagic = 5;
  return window.peek(kLongestMagic);
}

const Compression* compression_of(std::string_view start) {
  for (const Compression& compression : compressions()) {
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
    if (std::ranges::any_of(compressions(), is_begun)) refuse_cut();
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

#include "sim/input/io/pipe_copy.h"

#include <vector>

#include "sim/input/io/decompress.h"

namespace zonesim {
namespace {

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

// Reads pcap: either byte order, micro- or nanoseconds, and the modified format of old Linux.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sim/input/io/bytes.h"
#include "sim/input/pcap/frame.h"

namespace zonesim {
namespace {

constexpr size_t kFileHeaderBytes = 24;

struct Dialect {
  uint32_t magic;
  uint32_t ns_per_tick;
  uint32_t record_header_bytes;
  std::endian order = std::endian::little;
};

constexpr Dialect kDialects[] = {
    {0xa1b2c3d4, 1000, 16},
    {0xa1b23c4d, 1, 16},
    {0xa1b2cd34, 1000, 24},
};

std::optional<Dialect> dialect_of(const uint8_t* magic) {
  for (Dialect dialect : kDialects) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      dialect.order = order;
      if (load<uint32_t>(magic, order) == dialect.magic) return dialect;
    }
  }
  return std::nullopt;
}

class PcapReader final : public FrameReader {
 public:
  explicit PcapReader(ByteWindow window)
      : FrameReader(std::move(window)), dialect_(*dialect_of(window_.data())) {
    if (!window_.fill(kFileHeaderBytes)) refuse("the file ends inside its header");
    const auto major = load<uint16_t>(window_.data() + 4, dialect_.order);
    if (major != 2) refuse(fmt::format("pcap version {} is not known; expected 2", major));
    // The upper half of the field describes the frame check sequence.
    link_type_ = load<uint32_t>(window_.data() + 20, dialect_.order) & 0xffff;
    window_.consume(kFileHeaderBytes);
  }

  const char* format() const override { return "pcap"; }

 private:
  size_t parse() override {
    return dialect_.order == std::endian::little ? parse_as<std::endian::little>()
                                                 : parse_as<std::endian::big>();
  }

  // Each record's offset depends on the length of the one before. That dependency limits the speed,
  // so the loop keeps it in registers.
  template <std::endian kOrder>
  size_t parse_as() {
    constexpr size_t kPrefetchBytes = 1024;
    const Dialect dialect = dialect_;
    const size_t header = dialect.record_header_bytes;
    const uint16_t link_type = link_type_;
    const uint8_t* record = window_.data();
    size_t left = window_.size();
    size_t needed = header;
    const std::span<CapturedFrame> frames = room();
    auto frame = frames.begin();
    for (; frame != frames.end() && left >= header; ++frame) {
      __builtin_prefetch(record + std::min(left, kPrefetchBytes));
      const auto word = [&](size_t at) { return load<uint32_t>(record + at, kOrder); };
      const uint32_t captured = word(8);
      uint32_t wire = word(12);
      if (wire < captured || wire > kMaxFrameBytes) [[unlikely]] {
        window_.consume(window_.size() - left);  // an error names this record's offset
        if (captured > kMaxFrameBytes) refuse_length("a captured length", captured, kMaxFrameBytes);
        if (left >= header + captured) wire = mended_wire_length(wire, captured);
      }
      if (left < header + captured) [[unlikely]] {
        needed += captured;
        break;
      }
      *frame = {
          .data = record + header,
          .timestamp_ns = int64_t{word(0)} * 1'000'000'000 + int64_t{word(4)} * dialect.ns_per_tick,
          .captured_length = captured,
          .wire_length = wire,
          .link_type = link_type,
          .crossing = Crossing::unknown};
      record += header + captured;
      left -= header + captured;
    }
    window_.consume(window_.size() - left);
    added(frame - frames.begin());
    return needed;
  }

  Dialect dialect_;
  uint16_t link_type_;
};

}  // namespace

bool is_pcap(const uint8_t* magic) { return dialect_of(magic).has_value(); }

std::unique_ptr<FrameReader> read_pcap(ByteWindow window) {
  return std::make_unique<PcapReader>(std::move(window));
}

}  // namespace zonesim

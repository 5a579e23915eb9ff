// Calls in the compact format, through the library's own encoder.
#include <uzone/zone/record/encoder.h>

#include <optional>
#include <utility>

#include "sim/input/save/trace_writer.h"

namespace zonesim {
namespace {

namespace format = uzone::internal::trace;

// The format has no number for "unknown". A reader takes any number that it does not know as that.
constexpr auto kUnknownOrigin = format::Origin{127};
constexpr auto kUnknownLoss = format::Loss{127};

uint8_t kind_of(const TraceCall& call) {
  const uint8_t op = call.failed != 0 ? format::kFailure
                     : call.is_free   ? format::kFree
                                      : format::kAlloc;
  return op | (call.is_bulk ? format::kBulk : 0) | (call.is_uncached ? format::kUncached : 0);
}

class CompactWriter final : public TraceWriter {
 public:
  CompactWriter(OutputFile& file, std::vector<TraceZone> zones)
      : file_(file), zones_(std::move(zones)), numbers_(zones_.size()) {
    file_.write(format::Encoder::file_header());
  }

  void add(const TraceCall& call) override {
    std::optional<uint16_t>& number = numbers_.at(call.zone);
    if (!number) number = introduce(zones_[call.zone]);
    encoder().add(format::Call{.time_ns = call.time_ns,
                               .count = call.count + call.failed,
                               .cpu = call.cpu,
                               .zone = *number,
                               .kind = kind_of(call)});
    has_ids_ |= call.has_id;
  }

  std::vector<std::string> finish(const TraceSummary& source) override {
    for (size_t cause = 0; cause < kLossCauses; ++cause) {
      if (source.lost[cause] == 0) continue;
      encoder().add(LossCause(cause) == LossCause::other ? kUnknownLoss : format::Loss(cause),
                    source.lost[cause]);
    }
    if (!source.is_cut_short) encoder().add_end();
    if (!encoder_.empty()) file_.write(encoder_.take_block());
    if (!has_ids_) return {};
    return {
        "the compact format has no ids, so each free will release its zone's oldest object: "
        "peaks, frees on another CPU and cache lines may differ. CSV keeps them"};
  }

 private:
  uint16_t introduce(const TraceZone& zone) {
    encoder().add(format::Zone{.origin = zone.origin == ZoneOrigin::unknown
                                             ? kUnknownOrigin
                                             : format::Origin(static_cast<int>(zone.origin) - 1),
                               .item_size = zone.item_size,
                               .limit = zone.limit,
                               .cache_size = zone.cache_size,
                               .joined_late = zone.joined_late,
                               .name = zone.name});
    return introduced_++;
  }

  // With room for one more record.
  format::Encoder& encoder() {
    if (encoder_.is_due()) file_.write(encoder_.take_block());
    return encoder_;
  }

  OutputFile& file_;
  std::vector<TraceZone> zones_;
  std::vector<std::optional<uint16_t>> numbers_;  // in the file
  uint16_t introduced_ = 0;
  format::Encoder encoder_;
  bool has_ids_ = false;
};

}  // namespace

std::unique_ptr<TraceWriter> make_compact_writer(OutputFile& file, std::vector<TraceZone> zones) {
  return std::make_unique<CompactWriter>(file, std::move(zones));
}

}  // namespace zonesim

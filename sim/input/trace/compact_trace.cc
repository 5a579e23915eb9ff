// Gives the records of a compact trace their meaning.
#include "sim/input/trace/formats.h"

#include <fmt/core.h>
#include <uzone/zone/record/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/base/units.h"
#include "sim/input/trace/compact_blocks.h"
#include "sim/input/trace/trace_reader.h"
#include "sim/input/trace/zone_names.h"

namespace zonesim {
namespace {

namespace format = uzone::internal::trace;

using Bytes = std::span<const uint8_t>;

static_assert(format::kMostZones == kMaxTraceZones && format::kMostCount == kMaxTraceCount &&
              format::kMostNameBytes == kMaxZoneNameBytes);
static_assert(int(format::Loss::write_error) == int(LossCause::write_error));
static_assert(int(format::Origin::router_model) + 1 == int(ZoneOrigin::router_model));

class CompactTrace final : public TraceReader {
 public:
  explicit CompactTrace(ByteWindow window) : blocks_(std::move(window)) {}

 private:
  std::optional<TraceCall> read_call() override {
    while (!has_ended_) {
      if (rest_.empty()) {
        read_block();
        continue;
      }
      record_at_ = block_bytes_ - rest_.size();
      const uint8_t first = take_byte(rest_);
      if (first < format::kFirstNote) return take_call(first);
      const Bytes body = take_bytes(rest_, take_number(rest_));
      if (first == format::kZoneNote) read_zone(body);
      if (first == format::kLossNote) read_loss(body);
      if (first == format::kEndNote) read_end();
    }
    return std::nullopt;
  }

  void read_block() {
    const std::optional<Bytes> records = blocks_.next();
    rest_ = records.value_or(Bytes());
    block_bytes_ = rest_.size();
    if (records) return;
    has_ended_ = true;
    note_cut_short();
  }

  TraceCall take_call(uint8_t first) {
    const uint8_t op = first & format::kOpMask;
    if (op > format::kFailure) refuse(fmt::format("the call has the unknown op {}", op));
    const uint64_t step_ns = take_number(rest_);
    if (step_ns > INT64_MAX - time_ns_) refuse("the call's time is past the limit of 292 years");
    time_ns_ += step_ns;
    if ((first & format::kCountFollows) != 0) count_ = take_up_to(rest_, "count", kMaxTraceCount);
    if ((first & format::kCpuFollows) != 0) cpu_ = take_up_to(rest_, "CPU", kMaxTraceCpus - 1);
    if ((first & format::kZoneFollows) != 0) zone_ = take_number(rest_);
    if (zone_ >= zones().size())
      refuse(fmt::format("the call is to zone {}, which no note has described", zone_));

    TraceCall call{};
    call.time_ns = time_of(time_ns_);
    call.cpu = cpu_;
    call.zone = zone_;
    call.is_free = op == format::kFree;
    call.is_bulk = (first & format::kBulk) != 0;
    call.is_uncached = (first & format::kUncached) != 0;
    (op == format::kFailure ? call.failed : call.count) = call.is_bulk ? count_ : 1;
    return call;
  }

  void read_zone(Bytes body) {
    const uint64_t origin = take_number(body);
    const uint64_t item_size = take_number(body);
    const uint64_t limit = take_number(body);
    const uint64_t cache_size = take_number(body);
    const bool joined_late = take_number(body) != 0;
    const Bytes name = take_bytes(body, take_up_to(body, "name's length", kMaxZoneNameBytes));
    if (item_size > kMaxTraceItemSize) ++oversized_;

    TraceZone& zone = zone_at(zone_called(names_.claim({name.begin(), name.end()}),
                                          std::min(item_size, kMaxTraceItemSize)));
    if (origin <= uint64_t(format::Origin::router_model)) zone.origin = ZoneOrigin(origin + 1);
    zone.limit = limit;
    zone.cache_size = cache_size;
    zone.joined_late = joined_late;
  }

  void read_loss(Bytes body) {
    const auto cause = LossCause(std::min(take_number(body), uint64_t(LossCause::other)));
    note_lost(cause, take_number(body));
  }

  void read_end() {
    has_ended_ = true;
    if (rest_.empty() && !blocks_.has_more()) return;
    blocks_.refuse(blocks_.whole_bytes() - rest_.size(),
                   "more follows the end of the trace; compact traces cannot be joined");
  }

  uint8_t take_byte(Bytes& from) const { return take_bytes(from, 1)[0]; }

  Bytes take_bytes(Bytes& from, uint64_t count) const {
    if (count > from.size()) refuse("the record runs past the end of its block or note");
    return std::exchange(from, from.subspan(count)).first(count);
  }

  uint64_t take_number(Bytes& from) const {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const uint64_t byte = take_byte(from);
      if (shift == 63 && byte > 1) refuse("the record has a number of over 64 bits");
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
  }

  uint64_t take_up_to(Bytes& from, const char* what, uint64_t most) const {
    const uint64_t number = take_number(from);
    if (number > most) refuse(fmt::format("the {} is {}; expected at most {}", what, number, most));
    return number;
  }

  void describe(InputSummary& summary) const override {
    summary.format = "compact";
    if (summary.trace.is_cut_short && blocks_.bytes_left() > 0) {
      summary.warnings.push_back(
          fmt::format("left out: {} from offset {}, which make no whole block",
                      plural(blocks_.bytes_left(), "byte"), blocks_.whole_bytes()));
    }
    if (oversized_ > 0) {
      summary.warnings.push_back(
          fmt::format("zones with items of over {0} bytes, which are taken to have {0}: {1}",
                      kMaxTraceItemSize, oversized_));
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const override {
    blocks_.refuse_record(record_at_, cause);
  }

  CompactBlocks blocks_;
  Bytes rest_;  // of the block
  size_t block_bytes_ = 0;
  size_t record_at_ = 0;  // in the block
  bool has_ended_ = false;
  DistinctNames names_;
  uint64_t oversized_ = 0;

  // The fields of the previous call, which a record repeats unless it gives new ones.
  uint64_t time_ns_ = 0;
  uint64_t count_ = 0;
  uint64_t cpu_ = 0;
  uint64_t zone_ = 0;
};

}  // namespace

// Only the first bytes of the magic number decide. The rest exist to reveal a damaged file, which
// gets its own error message.
bool is_compact_trace(ByteWindow& window) {
  constexpr size_t kTellingBytes = 4;
  window.fill(kTellingBytes);
  const size_t bytes = std::min(window.size(), kTellingBytes);
  return bytes > 0 && std::memcmp(window.data(), format::kMagic.data(), bytes) == 0;
}

std::unique_ptr<Pass> read_compact_trace(ByteWindow window) {
  return std::make_unique<CompactTrace>(std::move(window));
}

}  // namespace zonesim

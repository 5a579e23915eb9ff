// Takes each batch of frames through decoding, the time rules and attribution, and counts them.
#include "sim/input/capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <utility>

#include "sim/input/capture/attribution.h"
#include "sim/input/capture/decode.h"
#include "sim/input/capture/duplicate_filter.h"
#include "sim/input/stream/timeline.h"

namespace zonesim {
namespace {

// How many frames are looked at before the first is given a direction.
constexpr size_t kSurveyFrames = 4096;

// Evenly, between the two times.
void spread(std::span<Packet> packets, uint64_t from_ns, uint64_t to_ns) {
  for (size_t i = 0; i < packets.size(); ++i) {
    packets[i].time_ns = from_ns + __uint128_t{to_ns - from_ns} * (i + 1) / (packets.size() + 1);
  }
}

class CapturePass final : public Pass, PacketStream {
 public:
  CapturePass(std::unique_ptr<FrameSource> frames, const InputOptions& options)
      : frames_(std::move(frames)),
        timeline_(options.port_bits_per_second),
        attribution_(options.access_macs) {}

  PacketStream* packets() override { return this; }

  std::span<const Packet> next() override {
    if (given_ > 0) {
      std::copy(batch_.data() + given_, batch_.data() + held_, batch_.data());
      std::copy(headers_.data() + given_, headers_.data() + held_, headers_.data());
      held_ -= given_;
    }
    const size_t wanted = surveyed_ ? 1 : kSurveyFrames;
    while (!ended_ && held_ - timeline_.provisional() < wanted) read_batch();
    if (!std::exchange(surveyed_, true)) {
      // No more than kSurveyFrames, or the result would depend on how a pipe cut its bytes.
      for (size_t i = 0; i < std::min(held_, kSurveyFrames); ++i)
        attribution_.survey(headers_[i], batch_[i].wire_length);
    }
    given_ = ended_ ? held_ : held_ - timeline_.provisional();
    return finish(given_);
  }

  InputSummary summary() const override {
    InputSummary summary;
    frames_->report(summary);
    summary.duration_ns = timeline_.now();
    summary.time = timeline_.anomalies();
    TrafficSummary& traffic = summary.traffic;
    for (const uint64_t count : by_class_) traffic.packets += count;
    traffic.wire_bytes = wire_bytes_;
    traffic.pppoe_discovery = count_of(FrameClass::pppoe_discovery);
    traffic.pppoe_session = count_of(FrameClass::pppoe_session);
    traffic.plain_ip = count_of(FrameClass::plain_ip);
    traffic.other = count_of(FrameClass::other);
    traffic.undecoded = count_of(FrameClass::undecoded);
    traffic.up = up_;
    traffic.down = delivered_ - up_;
    traffic.duplicates = duplicates_.duplicates();
    for (const uint16_t type : link_types_) traffic.link_types.push_back(link_type_name(type));
    attribution_.report(summary);
    if (traffic.undecoded > 0) {
      summary.warnings.push_back(
          fmt::format("frames with an unknown link type or a cut link header, which are forwarded "
                      "as control traffic: {}",
                      traffic.undecoded));
    }
    return summary;
  }

 private:
  // All that needs the frames, whose bytes do not outlast their batch.
  void read_batch() {
    if (batch_.size() < held_ + kBatchFrames) {
      batch_.resize(held_ + kBatchFrames);
      headers_.resize(batch_.size());
    }
    const std::span<const CapturedFrame> frames =
        source_ended_ ? std::span<const CapturedFrame>() : frames_->next();
    source_ended_ = frames.empty();
    const std::span<Headers> headers = std::span(headers_).subspan(held_);
    decode(frames, headers);
    count(frames, headers);
    if (!has_flags_) [[likely]] {
      ended_ = source_ended_;
      return place(frames);
    }
    std::array<DuplicateFilter::Sighting, kBatchFrames> single;
    size_t taken = 0;
    for (size_t i = 0; i < frames.size(); ++i) {
      duplicates_.push(frames[i], headers[i]);
      if (duplicates_.pop(single[taken], false)) ++taken;
    }
    while (source_ended_ && taken < kBatchFrames && duplicates_.pop(single[taken], true)) ++taken;
    ended_ = source_ended_ && taken == 0;
    for (size_t i = 0; i < taken; ++i) headers[i] = single[i].headers;
    place(std::span<const DuplicateFilter::Sighting>(single).first(taken));
  }

  void count(std::span<const CapturedFrame> frames, std::span<const Headers> headers) {
    static_assert(static_cast<int>(Crossing::unknown) == 0);
    uint64_t wire_bytes = 0;
    uint8_t crossings = 0;
    for (size_t i = 0; i < frames.size(); ++i) {
      const CapturedFrame& frame = frames[i];
      if (!seen_link_types_[frame.link_type]) [[unlikely]] {
        seen_link_types_[frame.link_type] = true;
        link_types_.push_back(frame.link_type);
      }
      wire_bytes += frame.wire_length;
      crossings |= static_cast<uint8_t>(headers[i].crossing);
      ++by_class_[static_cast<size_t>(headers[i].frame_class)];
    }
    wire_bytes_ += wire_bytes;
    has_flags_ |= crossings != 0;
  }

  // Adds a packet for each frame, with its time and its length.
  template <typename Stamped>
  void place(std::span<const Stamped> frames) {
    Timeline timeline = timeline_;  // a copy can stay in registers
    Packet* packet = batch_.data() + held_;
    for (const Stamped& frame : frames) {
      packet->time_ns = timeline.place(frame.timestamp_ns, frame.wire_length,
                                       [packet](uint64_t run, uint64_t from_ns, uint64_t to_ns) {
                                         spread({packet - run, run}, from_ns, to_ns);
                                       });
      packet->wire_length = frame.wire_length;
      ++packet;
    }
    held_ += frames.size();
    timeline_ = timeline;
  }

  std::span<const Packet> finish(size_t count) {
    const std::span<Packet> packets = std::span(batch_).first(count);
    attribution_.attribute(std::span(headers_).first(count), packets);
    // A sum, because a branch on the direction cannot be predicted.
    static_assert(static_cast<int>(Direction::down) == 0 && static_cast<int>(Direction::up) == 1);
    uint64_t up = 0;
    for (const Packet& packet : packets) up += static_cast<uint64_t>(packet.direction);
    up_ += up;
    delivered_ += count;
    return packets;
  }

  uint64_t count_of(FrameClass kind) const { return by_class_[static_cast<size_t>(kind)]; }

  std::unique_ptr<FrameSource> frames_;
  Timeline timeline_;
  Attribution attribution_;
  std::vector<Packet> batch_;
  std::vector<Headers> headers_;  // of batch_
  // batch_[0, given_) was handed out by the last call; batch_[given_, held_) is still to come.
  size_t given_ = 0;
  size_t held_ = 0;
  DuplicateFilter duplicates_;
  bool has_flags_ = false;  // once true, frames go by way of duplicates_
  bool surveyed_ = false;
  bool source_ended_ = false;
  bool ended_ = false;
  std::array<uint64_t, 5> by_class_{};
  uint64_t wire_bytes_ = 0;
  uint64_t up_ = 0;
  uint64_t delivered_ = 0;
  std::vector<uint16_t> link_types_;
  std::bitset<65536> seen_link_types_;
};

}  // namespace

std::unique_ptr<Pass> read_capture(std::unique_ptr<FrameSource> frames,
                                   const InputOptions& options) {
  return std::make_unique<CapturePass>(std::move(frames), options);
}

}  // namespace zonesim

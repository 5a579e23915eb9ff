// Plain frames go by in blocks that fit the first-level cache, with a few held back to judge them.
#include "sim/input/capture/arrivals.h"

#include <algorithm>
#include <utility>

namespace zonesim {
namespace {

constexpr size_t kBlockFrames = kProbeFrames;
static_assert(kOpeningFrames % kBlockFrames == 0 && kProbePeriod % kBlockFrames == 0);

}  // namespace

// Returns whether that many are at hand.
bool Arrivals::fill(size_t frames) {
  if (begin_ > 0) std::copy(read_.data() + begin_, read_.data() + end_, read_.data());
  end_ -= std::exchange(begin_, 0);
  read_.reserve(frames + kBatchFrames);
  while (end_ < frames && !reader_.ended()) {
    if (read_.size() < end_ + kBatchFrames) read_.resize(end_ + kBatchFrames);
    end_ += reader_.read(read_.data() + end_);
  }
  return end_ >= frames;
}

// Looks at the block and the frame after it.
bool Arrivals::is_plain(size_t count) {
  constexpr uint64_t kClampedNs = 1'000'000, kSuspectGapNs = 600'000'000'000;
  constexpr uint32_t kMostSmallSteps = 16;
  const std::span<const Headers> frames = std::span(read_).first(count + TimeOrder::kNeighbours);
  if (position_ % kProbePeriod == 0) {
    small_steps_ = 0;
    if (CopyHabit::of(frames.first(count)).any()) return false;
  }
  const uint16_t interface = frames[0].interface;
  const uint16_t device = frames[0].device;
  auto previous = static_cast<uint64_t>(frames[0].timestamp_ns);
  uint32_t differences = 0;
  for (const Headers& frame : frames) {
    differences |= (frame.interface ^ interface) | (frame.device ^ device) |
                   static_cast<uint8_t>(frame.crossing);
    const uint64_t step = frame.timestamp_ns - std::exchange(previous, frame.timestamp_ns);
    if (step >= kSuspectGapNs && (-step >= kClampedNs || ++small_steps_ >= kMostSmallSteps))
        [[unlikely]] {
      return false;
    }
  }
  return differences == 0;
}

std::span<const Headers> Arrivals::next() {
  if (plain_) [[likely]] {
    const size_t count = position_ == 0 ? kOpeningFrames : kBlockFrames;
    if (fill(count + TimeOrder::kNeighbours) && is_plain(count)) [[likely]] {
      const std::span<const Headers> block = std::span(read_).first(count);
      order_.passed(block);
      begin_ = count;
      position_ += count;
      return block;
    }
    plain_ = false;
    // Past whatever may have been read already, since that depends on how the bytes came.
    reader_.fingerprint_from(position_ == 0 ? 0 : position_ + count + 2 * kBatchFrames);
  }
  return next_slow();
}

std::span<const Headers> Arrivals::next_slow() {
  single_.clear();
  while (single_.empty() && !ended_) {
    ended_ = !fill(TimeOrder::kReach);
    ordered_.clear();
    begin_ =
        order_.order(std::span(read_).first(std::min(end_, TimeOrder::kReach)), ended_, ordered_);
    copies_.filter(ordered_, ended_, single_);
  }
  return single_;
}

void Arrivals::report(InputSummary& summary) const {
  reader_.report(summary);
  order_.report(summary.time);
  summary.traffic.duplicates = copies_.copies();
}

}  // namespace zonesim

// Frames are held, given a key, and sorted if they need it.
#include "sim/input/capture/time_order.h"

#include <algorithm>
#include <utility>

namespace zonesim {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1000 * kMillisecond;
constexpr uint64_t kLongestBatchNs = 10 * kSecond;
constexpr uint64_t kFewestToJudgeAnEnd = 8;

uint64_t distance(int64_t a, int64_t b) {
  return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
}

// Whether the gap after the first frame, or before the last, makes that frame a stray. It has only
// one neighbour, and the gap may be a real silence, so the test is strict.
bool is_far_out(uint64_t gap_ns, uint64_t rest_ns) {
  return (gap_ns >= 600 * kSecond && gap_ns / 100 > rest_ns) ||
         (gap_ns > 86'400 * kSecond && gap_ns > rest_ns);
}

bool has_stray_start(std::span<const Headers> frames) {
  if (frames.size() < kFewestToJudgeAnEnd) return false;
  const int64_t first = frames[0].timestamp_ns;
  const int64_t second = frames[1].timestamp_ns;
  const int64_t late = frames[frames.size() - 2].timestamp_ns;  // the last may be a stray too
  if (first == kNoTimestamp || second == kNoTimestamp || late == kNoTimestamp) return false;
  // The second may be the stray.
  if (distance(first, second) / 2 <= distance(second, frames[2].timestamp_ns)) return false;
  if (first > std::max(second, late) && distance(first, second) > kLongestBatchNs) return true;
  return is_far_out(distance(first, second), distance(second, late));
}

}  // namespace

void TimeOrder::passed(std::span<const Headers> frames) {
  if (frames.empty()) return;
  if (seen_ == 0) first_ns_ = frames.front().timestamp_ns;
  seen_ += frames.size();
  latest_ns_ = previous_ns_ = frames.back().timestamp_ns;
}

// Tells a capture that was written in batches from one whose clock stepped back. A clock seldom
// does that, but queues that are written in turn step back again and again. Steps to the same time
// do not count: those come from a file joined to itself.
void TimeOrder::look_for_batches(std::span<const Headers> frames) {
  uint64_t steps = 0, back_ns = 0, forward_ns = 0;
  int64_t last_target_ns = frames.empty() ? kNoTimestamp : frames[0].timestamp_ns;
  for (size_t i = 1; i < frames.size(); ++i) {
    const int64_t from = frames[i - 1].timestamp_ns;
    const int64_t to = frames[i].timestamp_ns;
    const bool same_interface = frames[i].interface == frames[i - 1].interface;
    several_interfaces_ |= !same_interface;
    if (!same_interface || from == kNoTimestamp || to == kNoTimestamp ||
        distance(from, to) > kLongestBatchNs) {
      continue;
    }
    if (to >= from) {
      forward_ns += distance(from, to);
      continue;
    }
    const bool resumes = i + 1 < frames.size() && frames[i + 1].timestamp_ns >= from;
    const bool was_alone = i >= 2 && frames[i - 2].timestamp_ns <= to && !resumes;
    if (std::exchange(last_target_ns, to) == to) continue;
    ++steps;
    if (!resumes && !was_alone) back_ns += distance(from, to);  // or it may be a stray
  }
  in_batches_ |= steps >= 16 || (steps >= 2 && back_ns > 0 && back_ns >= forward_ns / 8);
}

// A frame is a stray if, after it or a few like it, time goes on from where it was before.
bool TimeOrder::is_stray(int64_t time_ns, std::span<const Headers> later) const {
  const uint64_t away = distance(time_ns, previous_ns_);
  const uint64_t least = in_batches_ || several_interfaces_ ? kLongestBatchNs : kMillisecond;
  if (away < least) return false;
  const bool is_ahead = time_ns > previous_ns_;
  for (size_t i = 0;
       i < (away >= kLongestBatchNs ? later.size() : std::min<size_t>(later.size(), 1)); ++i) {
    const int64_t next = later[i].timestamp_ns;
    if (next == kNoTimestamp || is_ahead != (time_ns > next) || distance(time_ns, next) < least)
      continue;
    if (next < previous_ns_ && distance(next, previous_ns_) > away / 16) continue;
    // If the frame after the next is later than this one, it is the next that strays.
    if (is_ahead && i + 1 < later.size() && later[i + 1].timestamp_ns >= time_ns) continue;
    return true;
  }
  return false;
}

void TimeOrder::replace_strays(std::span<Headers> frames, size_t count, bool ended) {
  if (seen_ == 0 && has_stray_start(frames)) {
    frames[0].timestamp_ns = frames[1].timestamp_ns - 1;
    ++strays_;
  }
  for (size_t i = 0; i < count; ++i, ++seen_) {
    int64_t& time_ns = frames[i].timestamp_ns;
    if (time_ns == kNoTimestamp) continue;
    if (first_ns_ == kNoTimestamp) first_ns_ = time_ns;
    if (previous_ns_ != kNoTimestamp) {
      const std::span<const Headers> later =
          frames.subspan(i + 1, std::min(kNeighbours, frames.size() - i - 1));
      const uint64_t away = distance(time_ns, previous_ns_);
      const bool is_stray_end =
          ended && later.empty() && seen_ + 1 >= kFewestToJudgeAnEnd &&
          (time_ns < previous_ns_ ? away > kLongestBatchNs
                                  : is_far_out(away, distance(first_ns_, previous_ns_)));
      if (is_stray_end || is_stray(time_ns, later)) {
        time_ns = previous_ns_;
        ++strays_;
      }
    }
    previous_ns_ = time_ns;
  }
}

void TimeOrder::hold(const Headers& frame) {
  Key key{last_key_.epoch, last_key_.time_ns, held_.size()};
  if (frame.timestamp_ns != kNoTimestamp) {
    if (frame.interface >= interfaces_.size()) interfaces_.resize(frame.interface + 1);
    Interface& from = interfaces_[frame.interface];
    if (from.epoch != key.epoch) from = {key.epoch, kNoTimestamp};
    key.time_ns = frame.timestamp_ns;
    const uint64_t back_ns =
        key.time_ns < from.latest_ns ? distance(key.time_ns, from.latest_ns) : 0;
    if (back_ns >= (in_batches_ ? kLongestBatchNs : kMillisecond)) {
      from = {++key.epoch, key.time_ns};
      latest_ns_ = key.time_ns;
    } else if (back_ns > 0 && !in_batches_) {
      key.time_ns = from.latest_ns;  // it keeps its place, and is clamped
    } else if (key.time_ns < latest_ns_) {
      ++merged_;
    }
    from.latest_ns = std::max(from.latest_ns, key.time_ns);
    latest_ns_ = std::max(latest_ns_, key.time_ns);
  }
  keys_.push_back(last_key_ = key);
  held_.push_back(frame);
}

size_t TimeOrder::order(std::span<Headers> frames, bool ended, std::vector<Headers>& ordered) {
  const size_t count = ended ? frames.size() : frames.size() - kNeighbours;
  look_for_batches(frames);
  replace_strays(frames, count, ended);
  for (const Headers& frame : frames.first(count)) hold(frame);
  if (!std::ranges::is_sorted(keys_)) std::ranges::stable_sort(keys_);  // quick on sorted runs

  const size_t released = ended ? keys_.size() : keys_.size() - std::min(keys_.size(), kReach);
  for (const Key& key : std::span(keys_).first(released)) ordered.push_back(held_[key.index]);
  keys_.erase(keys_.begin(), keys_.begin() + static_cast<ptrdiff_t>(released));
  // What stays is moved to the front in the order of the file, which needs no second buffer.
  std::vector<size_t> key_of(held_.size(), SIZE_MAX);
  for (size_t i = 0; i < keys_.size(); ++i) key_of[keys_[i].index] = i;
  size_t kept = 0;
  for (size_t i = 0; i < held_.size(); ++i) {
    if (key_of[i] == SIZE_MAX) continue;
    held_[kept] = held_[i];
    keys_[key_of[i]].index = kept++;
  }
  held_.resize(kept);
  return count;
}

void TimeOrder::report(TimeAnomalies& time) const {
  time.merged = merged_;
  time.strays = strays_;
}

}  // namespace zonesim

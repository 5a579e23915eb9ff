// Turns an input's timestamps, however unruly, into time that starts at 0 and never steps back.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "sim/input/stream/options.h"
#include "sim/input/stream/summary.h"

namespace zonesim {

inline constexpr int64_t kNoTimestamp = std::numeric_limits<int64_t>::min();

// How long a frame occupies an Ethernet link; at least 1 ns.
constexpr uint64_t wire_time_ns(uint32_t wire_length, uint64_t bits_per_second) {
  constexpr uint64_t kFramingBytes = 24;  // preamble, check sequence and gap
  return std::max<uint64_t>((wire_length + kFramingBytes) * 8'000'000'000 / bits_per_second, 1);
}

class Timeline {
 public:
  // With a rate of 0 nothing is spaced: a trace's calls take no time on a wire.
  explicit Timeline(uint64_t port_bits_per_second) : port_rate_(port_bits_per_second) {}

  // The most frames in a row whose spacing can be taken back.
  static constexpr uint64_t kMaxProvisional = 4096;

  // Returns the frame's time. Frames without a usable timestamp are spaced at the port's rate, but
  // that must not delay a later frame which has one. If it would, this calls squeeze(count,
  // from_ns, to_ns), and the caller moves the last `count` frames in between those two times.
  template <typename Squeeze>
  uint64_t place(int64_t timestamp_ns, uint32_t wire_length, Squeeze squeeze) {
    if (timestamp_ns > latest_ && latest_ != kNoTimestamp) [[likely]] {
      step_forward(distance(latest_, timestamp_ns), squeeze);
      latest_ = timestamp_ns;
    } else {
      place_unruly(timestamp_ns);
    }
    previous_ = timestamp_ns;
    previous_length_ = wire_length;
    return now_;
  }

  // For a port rate of 0, at which nothing is ever squeezed.
  uint64_t place(int64_t timestamp_ns, uint32_t wire_length) {
    return place(timestamp_ns, wire_length, [](uint64_t, uint64_t, uint64_t) {});
  }

  // How many of the last frames may yet be squeezed.
  uint64_t provisional() const { return run_ <= kMaxProvisional ? run_ : 0; }
  uint64_t now() const { return now_; }
  const TimeAnomalies& anomalies() const { return anomalies_; }

 private:
  static constexpr uint64_t kMaxClampNs = 1'000'000;
  static constexpr uint64_t kDayNs = 86'400'000'000'000;

  static uint64_t distance(int64_t from, int64_t to) {
    return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
  }

  template <typename Squeeze>
  void step_forward(uint64_t step, Squeeze squeeze) {
    if (step > kDayNs) [[unlikely]] {
      ++anomalies_.jumps;
      if (step > kMaxTimeNs || latest_at_ + step > kMaxTimeNs / 2) {
        step = kDayNs;
        ++anomalies_.shortened;
      }
    }
    latest_at_ = std::min(latest_at_ + step, kMaxTimeNs);
    if (latest_at_ > now_) [[likely]] {
      now_ = latest_at_;
    } else if (provisional() > 0 && latest_at_ >= run_from_) {
      squeeze(run_, run_from_, latest_at_);
      now_ = latest_at_;
    } else if (latest_at_ < now_) {
      ++anomalies_.clamped;  // overtaken by more spaced frames than can be taken back
    }
    run_ = 0;
  }

  void place_unruly(int64_t timestamp_ns) {
    if (!started_) {
      started_ = true;
      latest_ = timestamp_ns;
    } else if (timestamp_ns == kNoTimestamp || timestamp_ns == previous_ ||
               timestamp_ns == latest_) {
      space();
    } else if (latest_ == kNoTimestamp) {
      space();
      rebase(timestamp_ns);
    } else if (distance(timestamp_ns, latest_) >= kMaxClampNs) {
      ++anomalies_.rebased;
      rebase(timestamp_ns);
    } else {
      ++anomalies_.clamped;
      if (run_ > 0) ++run_;
    }
  }

  void rebase(int64_t timestamp_ns) {
    latest_ = timestamp_ns;
    latest_at_ = now_;
    run_ = 0;
  }

  void space() {
    if (port_rate_ == 0) return;
    if (run_++ == 0) run_from_ = now_;
    now_ = std::min(now_ + wire_time_ns(previous_length_, port_rate_), kMaxTimeNs);
    ++anomalies_.spaced;
  }

  uint64_t port_rate_;
  uint64_t now_ = 0;
  int64_t latest_ = kNoTimestamp;  // the highest timestamp since the last rebase
  uint64_t latest_at_ = 0;         // and the time that it stands for
  uint64_t run_ = 0;       // frames since the last that had a time of its own, if any was spaced
  uint64_t run_from_ = 0;  // and that one's time
  int64_t previous_ = kNoTimestamp;
  uint32_t previous_length_ = 0;
  bool started_ = false;
  TimeAnomalies anomalies_;
};

}  // namespace zonesim

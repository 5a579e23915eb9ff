// Connects one zone to the process's recording. While the tap is on, the zone's calls are recorded.
#pragma once

#include <uzone/percpu/cpus.h>
#include <uzone/zone/record/recorder.h>

#include <atomic>
#include <string_view>

namespace uzone::internal {

class ZoneTap {
 public:
  // Start or stop the recording, and turn every zone's tap on or off.
  static void start_all(std::string_view file, uint64_t max_bytes);
  static uint64_t stop_all() noexcept;

  // The first tap in a process reads UZONE_RECORD, and starts the recording if it is set.
  ZoneTap();
  ZoneTap(const ZoneTap&) = delete;
  ZoneTap& operator=(const ZoneTap&) = delete;
  ~ZoneTap() { turn_off(); }

  // Whether zones are to be recorded now.
  static bool is_wanted();
  // The caller must not let these two run at the same time.
  void turn_on(const trace::Zone& zone, std::string_view name);
  void turn_off();
  bool is_on() const { return is_on_.load(std::memory_order_acquire); }

  [[gnu::always_inline]] void record(uint8_t kind, size_t items, trace::Timing timing) const {
    trace::record(number_.load(std::memory_order_relaxed), current_cpu(), kind, items, timing);
  }
  void record_in_handler(uint8_t op) const {
    trace::record_in_handler(number_.load(std::memory_order_relaxed), current_cpu(), op);
  }

 private:
  std::atomic<bool> is_on_ = false;
  std::atomic<uint16_t> number_ = 0;
};

}  // namespace uzone::internal

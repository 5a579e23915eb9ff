// Where a zone's calls go into the recording, if there is one.
#pragma once

#include <uzone/percpu/cpus.h>
#include <uzone/zone/record/recorder.h>

#include <atomic>
#include <string_view>

namespace uzone::internal {

class ZoneTap {
 public:
  // These make every zone follow.
  static void start_all(std::string_view file, uint64_t max_bytes);
  static uint64_t stop_all() noexcept;

  // The first one in a process reads the environment.
  ZoneTap();
  ZoneTap(const ZoneTap&) = delete;
  ZoneTap& operator=(const ZoneTap&) = delete;
  ~ZoneTap() { turn_off(); }

  // Whether zones are to be recorded now.
  static bool is_wanted();
  // Callers of these two take turns.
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

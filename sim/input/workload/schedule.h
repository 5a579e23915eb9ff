// Things that are due at given times, earliest first.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/timer_heap.h"

namespace zonesim {

template <typename Thing>
class Schedule {
 public:
  uint64_t due_ns() const { return timers_.next_ns(); }
  Thing& first() { return things_[timers_.next_id()]; }

  void add(uint64_t time_ns, const Thing& thing) {
    if (vacant_.empty()) {
      vacant_.push_back(things_.size());
      things_.emplace_back();
    }
    things_[vacant_.back()] = thing;
    timers_.push(time_ns, vacant_.back());
    vacant_.pop_back();
  }

  void postpone_first(uint64_t time_ns) { timers_.postpone_next(time_ns); }

  void remove_first() {
    vacant_.push_back(timers_.next_id());
    timers_.pop();
  }

 private:
  TimerHeap<Ties::heap_order> timers_;  // by place in things_
  std::vector<Thing> things_;
  std::vector<uint32_t> vacant_;
};

}  // namespace zonesim

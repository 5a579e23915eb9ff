// Enforces --max-memory.
#pragma once

#include <cstdint>

namespace zonesim {

// Asks the kernel for the process's resident size, seldom enough to cost nothing. So it sees the
// readers' tables and other threads' runs too.
class MemoryWatch {
 public:
  explicit MemoryWatch(uint64_t max_bytes) : max_bytes_(max_bytes) {}  // 0 for no limit

  // A step is work that may take a few dozen bytes: a packet, an item. Throws InputError.
  void advance(uint64_t steps) {
    if (steps >= steps_left_) [[unlikely]]
      return check();
    steps_left_ -= steps;
  }

  void check();

 private:
  uint64_t max_bytes_;
  uint64_t steps_left_ = 0;
};

}  // namespace zonesim

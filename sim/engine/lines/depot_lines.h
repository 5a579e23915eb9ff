// Models the processor cache lines in which a depot keeps its item pointers. The library's real
// buckets lie wherever the host puts them, so the model has one packed stack or queue instead. Like
// empty buckets, emptied lines are reused newest first.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/engine/lines/line_caches.h"

namespace zonesim {

// Each call gives `touch` every line that holds one of the pointers, once.
class DepotLines {
 public:
  template <class Touch>
  void put(uint64_t count, LineCaches& caches, Touch touch) {
    if (count == 0) return;
    for (uint64_t i = end_ / kPerLine; i * kPerLine < end_ + count; ++i) {
      if (i == lines_.size()) lines_.push_back(empty_line(caches));
      touch(lines_[i]);
    }
    end_ += count;
  }

  // The depot has that many.
  template <class Touch>
  void take(uint64_t count, bool oldest, Touch touch) {
    if (count == 0) return;
    const uint64_t first = oldest ? begin_ : end_ - count;
    for (uint64_t i = first / kPerLine; i * kPerLine < first + count; ++i) touch(lines_[i]);
    if (oldest) {
      for (begin_ += count; begin_ >= kPerLine; begin_ -= kPerLine, end_ -= kPerLine) {
        empty_.push_back(lines_.front());
        lines_.pop_front();
      }
    } else {
      end_ = first;
    }
  }

 private:
  static constexpr uint64_t kPerLine = 8;

  LineCaches::Line empty_line(LineCaches& caches) {
    if (empty_.empty()) return caches.add_lines(1);
    const LineCaches::Line line = empty_.back();
    empty_.pop_back();
    return line;
  }

  std::deque<LineCaches::Line> lines_;
  uint64_t begin_ = 0;  // in pointers, from the start of the first line
  uint64_t end_ = 0;
  std::vector<LineCaches::Line> empty_;
};

}  // namespace zonesim

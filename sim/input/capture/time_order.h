// Puts frames that were written in batches back in the order of time, and replaces stray
// timestamps. Any disorder that remains is taken for a step of the clock, which Timeline handles.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/input/decode/headers.h"
#include "sim/input/stream/summary.h"

namespace zonesim {

class TimeOrder {
 public:
  // A frame can be moved ahead of at least this many others. Give order() about this many at a
  // time.
  static constexpr size_t kReach = 65536;
  // How many frames after one are needed to judge it.
  static constexpr size_t kNeighbours = 4;

  // Tells of frames that went by in good order, before the first call of order().
  void passed(std::span<const Headers> frames);
  // Takes the frames, and appends to `ordered` those that can no longer be overtaken. It leaves the
  // last kNeighbours to be given again, unless `ended`. Returns how many it took.
  size_t order(std::span<Headers> frames, bool ended, std::vector<Headers>& ordered);
  void report(TimeAnomalies& time) const;

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;

    uint64_t epoch;  // how many steps of the clock came before
    int64_t time_ns;
    size_t index;  // in held_
  };

  struct Interface {
    uint64_t epoch = 0;
    int64_t latest_ns = kNoTimestamp;
  };

  void look_for_batches(std::span<const Headers> frames);
  void replace_strays(std::span<Headers> frames, size_t count, bool ended);
  bool is_stray(int64_t time_ns, std::span<const Headers> later) const;
  void hold(const Headers& frame);

  std::vector<Headers> held_;
  std::vector<Key> keys_;
  std::vector<Interface> interfaces_;
  Key last_key_{0, kNoTimestamp, 0};
  int64_t latest_ns_ = kNoTimestamp;  // in this epoch
  int64_t first_ns_ = kNoTimestamp;
  int64_t previous_ns_ = kNoTimestamp;
  uint64_t seen_ = 0;
  bool in_batches_ = false;  // within one interface
  bool several_interfaces_ = false;
  uint64_t merged_ = 0;
  uint64_t strays_ = 0;
};

}  // namespace zonesim

// What the readers of allocation traces share: the limits, the zones, the clock and the totals.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/input/stream/pass.h"
#include "sim/input/stream/timeline.h"

namespace zonesim {

inline constexpr size_t kMaxTraceLineBytes = 65536;
inline constexpr uint64_t kMaxTraceCpus = 4096;
inline constexpr size_t kMaxTraceZones = 4096;
inline constexpr size_t kMaxZoneNameBytes = 256;
inline constexpr uint64_t kMaxTraceCount = 1 << 20;
inline constexpr uint64_t kMaxTraceItemSize = 1 << 20;

// A piece of a trace for a message: short, in quotes, and plain ASCII.
std::string excerpt(std::string_view text);

class TraceReader : public Pass, TraceStream {
 public:
  TraceStream* calls() final { return this; }
  const std::vector<TraceZone>& zones() const final { return totals_.zones; }
  std::span<const TraceCall> next() final;
  InputSummary summary() const final;

 protected:
  // Empty at the end, and ever after.
  virtual std::optional<TraceCall> read_call() = 0;
  // Adds the format's name and the reader's own warnings.
  virtual void describe(InputSummary& summary) const = 0;
  // Throws InputError about the call being read.
  [[noreturn]] virtual void refuse(std::string_view cause) const = 0;

  // The zone's index. It is created if need be, and takes the largest size given; 0 gives none.
  uint16_t zone_called(std::string_view name, uint32_t item_size);
  // A call without a timestamp has the time of the one before.
  uint64_t time_of(std::optional<int64_t> timestamp_ns) {
    return timestamp_ns ? timeline_.place(*timestamp_ns, 0) : timeline_.now();
  }
  TraceZone& zone_at(uint16_t index) { return totals_.zones[index]; }
  void note_lost(LossCause cause, uint64_t calls);
  void note_cut_short() { totals_.is_cut_short = true; }

 private:
  struct ZoneState {
    uint16_t index;
    uint32_t largest_size;
  };

  Timeline timeline_{0};
  std::map<std::string, ZoneState, std::less<>> zone_states_;
  std::bitset<kMaxTraceCpus> cpus_;
  TraceSummary totals_;
  std::vector<TraceCall> batch_;
};

}  // namespace zonesim

// The items that each NUMA domain's CPUs have allocated, at that domain's own busiest moment.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "sim/router/options.h"

namespace zonesim {

class DomainPeaks {
 public:
  // For this moment alone, `extra` more count as live.
  void allocated(uint32_t domain, uint64_t count, uint64_t extra = 0) {
    live_[domain] += count;
    peak_[domain] = std::max(peak_[domain], live_[domain] + extra);
  }
  // `domain` is the one that allocated it.
  void freed(uint32_t domain) { --live_[domain]; }

  // What a zone needs if no domain may use another's items.
  uint64_t sum() const { return std::reduce(peak_.begin(), peak_.end()); }

 private:
  std::array<uint64_t, kMaxDomains> live_{};
  std::array<uint64_t, kMaxDomains> peak_{};
};

}  // namespace zonesim

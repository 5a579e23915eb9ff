// What the bulk-inline study measures, and how it is judged.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/commands/study/result/result.h"
#include "sim/engine/timed/paired.h"

namespace zonesim::bulk_inline {

inline constexpr std::array<size_t, 4> kBulks = {8, 16, 32, 64};

struct Linkages {
  Estimate inlined;
  Estimate shared;
  TimeRatio inlining;  // inlined over shared
};

struct Times {
  Linkages single;
  Linkages bulk;
  TimeRatio bulking;  // bulk over single, through the shared library
};

using ByBulk = std::array<Times, kBulks.size()>;

struct Figures {
  ByBulk alone;       // ns per mbuf allocated, reset and freed
  ByBulk forwarding;  // ns per packet
};

// The thresholds that `judge` applies, for the set-up.
std::string judging_rules();
std::vector<Finding> judge(const Figures& figures);
std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

}  // namespace zonesim::bulk_inline

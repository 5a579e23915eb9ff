#include "sim/input/trace/omissions.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.h"

namespace zonesim {
namespace {

// A trace that only ends early is true as far as it goes. One with gaps is not.
void doubt_gaps(InputSummary& summary) {
  constexpr double kMostPercent = 1;
  const auto lost = [&](LossCause cause) {
    return static_cast<double>(summary.trace.lost[static_cast<size_t>(cause)]);
  };
  const double gaps =
      lost(LossCause::slow_file) + lost(LossCause::no_buffer) + lost(LossCause::other);
  const double all = gaps + static_cast<double>(summary.trace.calls);
  if (100 * gaps <= kMostPercent * all) return;
  summary.doubts.push_back(
      fmt::format("The recording lost {:.1f}% of the program's calls along the way, so its "
                  "allocations and frees no longer add up: record again.",
                  100 * gaps / all));
}

}  // namespace

void warn_of_omissions(InputSummary& summary) {
  const TraceSummary& trace = summary.trace;
  const auto warn = [&](uint64_t count, std::string_view what) {
    if (count > 0) summary.warnings.push_back(fmt::format("{}: {}", what, with_commas(count)));
  };
  if (trace.is_cut_short) {
    summary.warnings.emplace_back(
        "the recording is cut short, as when its program is killed or is still running; its last "
        "calls are missing, and are not counted as lost");
  }
  for (size_t cause = 0; cause < kLossCauses; ++cause)
    warn(trace.lost[cause], fmt::format("calls lost because {}", kLossWords[cause].because));
  doubt_gaps(summary);
  warn(trace.failed_calls,
       "allocations that failed when they were recorded, and are not replayed, so the program "
       "wanted more than the trace shows");
  warn(std::ranges::count(trace.zones, true, &TraceZone::joined_late),
       "zones that were in use before the recording began, whose peaks leave out what was live "
       "then");
  warn(trace.uncached_calls,
       "calls made without a cache, each of which is a trip under any policy, though timing sends "
       "them through the cache");
}

}  // namespace zonesim

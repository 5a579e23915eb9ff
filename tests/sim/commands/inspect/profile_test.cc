// The rates, sizes and shares that `inspect` shows.
#include <criterion/criterion.h>

#include "sim/commands/inspect/profiler.h"
#include "tests/sim/support/reading.h"

namespace zonesim {
namespace {

using namespace fixtures;

TrafficProfile profile_of(const std::vector<Record>& records) {
  const TemporaryFile file(pcap(records));
  return profile_traffic(*Input(file.path(), Passes::one).open({})->packets(), {});
}

Test(profile, peaks_sizes_and_shares_are_as_worked_out_on_paper) {
  const std::string frame = session_frame(1, true, 60);
  const TrafficProfile profile = profile_of({{0, frame, 64},
                                             {1'000'000, frame, 65},
                                             {1'500'000, frame, 127},
                                             {1'999'999, frame, 128},
                                             {2'000'000, frame, 1518},
                                             {4'000'000'000, frame, 9217}});
  const PeakRate ms = profile.peak_1ms.value_or(PeakRate{});
  const PeakRate second = profile.peak_1s.value_or(PeakRate{});
  cr_expect(ms.pps == 3000 && ms.bps == 9217 * 8000);
  cr_expect(second.pps == 5 && second.bps == 9217 * 8);
  cr_expect(profile.mean.value_or(PeakRate{}).pps == 1.5);
  std::vector<uint64_t> sizes;
  sizes.reserve(profile.sizes.size());
  for (const auto& size : profile.sizes) sizes.push_back(size.packets);
  cr_expect(sizes == std::vector<uint64_t>({1, 2, 1, 0, 0, 1, 0, 0, 1}));
  cr_expect(profile.smallest == 64 && profile.largest == 9217);
  int whole = 0;  // one flow of one session lies on one CPU, under each of three steerings
  for (const auto& cpu : profile.cpus) {
    for (const uint64_t packets : cpu) whole += packets == 6 ? 1 : 0;
  }
  cr_expect(profile.cpus.size() == 4 && profile.cpus[0][0] == 6 && whole == 3);
}

Test(profile, the_peak_second_may_start_at_any_millisecond) {
  const std::string frame = session_frame(1, true);
  const TrafficProfile profile = profile_of(
      {{0, frame}, {900'000'000, frame}, {1'100'000'000, frame}, {1'899'000'000, frame}});
  cr_expect(profile.peak_1s.value_or(PeakRate{}).pps == 3);
}

Test(profile, has_no_rate_over_a_window_longer_than_the_input) {
  const TrafficProfile one = profile_of({{5, session_frame(1, true)}});
  cr_expect(!one.mean && !one.peak_1ms && !one.peak_1s && one.smallest == 100);
  cr_expect(profile_of({}).packets == 0);
}

}  // namespace
}  // namespace zonesim

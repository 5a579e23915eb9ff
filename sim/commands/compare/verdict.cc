// Ranks policies by failures, trips and time, and words the outcome.
#include "sim/commands/compare/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/compare/time_verdict.h"
#include "sim/engine/counted/counts.h"

namespace zonesim {
namespace {

struct Entry {
  std::string name;
  Counts counts;
  bool locks;

  uint64_t trips() const { return counts.trips_after_fill(); }
};

bool has_global_slot(const PolicyResult& result) {
  return std::ranges::any_of(result.zones, [](const ZoneResult& zone) {
    return zone.policy.slot == uzone::internal::SlotKind::global;
  });
}

std::string names_of(std::span<const Entry> entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) names.push_back(entry.name);
  return list_words(names, "and");
}

std::string standing(const Counts& counts) {
  std::string text = fmt::format("{:.2f} per 1000 objects", counts.trips_per_1000().value_or(0));
  if (const auto times = counts.times_bound())
    text += fmt::format(", {:.2f} times the fewest possible", *times);
  return text;
}

// The entries are in order of trips.
std::string on_trips(std::span<const Entry> entries) {
  const Entry& best = entries.front();
  if (entries.size() == 1) {
    return fmt::format("{} makes {} ({})", best.name, plural(best.trips(), "trip"),
                       standing(best.counts));
  }
  const size_t tied = std::count_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.trips() - best.trips() <= best.trips() / 100;
  });
  const std::string names = names_of(entries.first(tied));
  if (tied == entries.size())
    return fmt::format("{} tie on trips ({})", names, standing(best.counts));
  const Entry& next = entries[tied];
  const double saving = 1 - static_cast<double>(best.trips()) / static_cast<double>(next.trips());
  return fmt::format("{} {} the fewest trips ({}), {:.1f}% fewer than {}", names,
                     tied == 1 ? "makes" : "tie for", standing(best.counts), 100 * saving,
                     next.name);
}

// Trips made by a policy that dropped more of the load are not comparable.
std::string on_failures(std::span<const Entry> entries) {
  const uint64_t fewest = entries.front().counts.failures;
  const size_t tied = std::count_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.counts.failures == fewest;
  });
  const std::string failed = fewest == 0 ? "no allocation" : plural(fewest, "allocation");
  std::string text = fmt::format("{} {} {}", names_of(entries.first(tied)),
                                 tied == 1 ? "fails" : "each fail", failed);
  if (tied == entries.size()) return text;
  return fmt::format("{}, against {} for {}", text, with_commas(entries[tied].counts.failures),
                     entries[tied].name);
}

// A reminder that the fewest trips need not be the fastest. `locking` lists the policies that were
// left out for their global slot.
std::string on_worth(std::span<const Entry> entries, std::span<const Entry> locking) {
  constexpr double kFewPer1000 = 5;
  std::string text;
  if (entries.size() > 1 && entries.back().counts.trips_per_1000().value_or(0) < kFewPer1000)
    text = " So few trips cost next to nothing: only timing can say which is faster.";
  if (locking.empty()) return text;
  return fmt::format("{} Trips do not show the lock in {}, which is left out.", text,
                     names_of(locking));
}

}  // namespace

std::string verdict(const CountedRun& run, const std::optional<Timing>& timing) {
  const std::span<const PolicyResult> results = run.results;
  std::vector<Entry> entries;
  for (const PolicyResult& result : results) {
    if (!result.cannot_start())
      entries.push_back({result.policy.text, result.total(), has_global_slot(result)});
  }
  if (entries.empty()) {
    return fmt::format("No policy wins, because the router cannot start: rings need {}.",
                       results.front().router->cannot_start_rings_need);
  }
  const bool failed = entries.size() < results.size() ||
                      std::any_of(
                          entries.begin(), entries.end(),
                          [](const Entry& entry) { return entry.counts.failures != 0; });
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
    return failed ? a.counts.failures < b.counts.failures : a.trips() < b.trips();
  });
  if (failed) {
    return fmt::format(
        "At these limits {}{}.", on_failures(entries),
        entries.size() < results.size() ? "; with the rest the router cannot start" : "");
  }
  if (timing) return time_verdict(run, *timing);
  if (is_too_light(results)) {
    return fmt::format(
        "The input is too light to name a winner: every caching policy makes under {} trips{}. "
        "Add load with {}.",
        with_commas(kEnoughTrips), results.front().router ? " once the rings are full" : "",
        results.front().router ? "--subscribers, --speed or --loop" : "--loop");
  }
  const auto locking = std::stable_partition(entries.begin(), entries.end(),
                                             [](const Entry& entry) { return !entry.locks; });
  const auto end = locking == entries.begin() ? entries.end() : locking;
  const std::span<const Entry> ranked(entries.begin(), end);
  return on_trips(ranked) + "." + on_worth(ranked, {end, entries.end()});
}

}  // namespace zonesim

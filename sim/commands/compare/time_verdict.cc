#include "sim/commands/compare/time_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "sim/base/text.h"
#include "sim/commands/compare/cost.h"

namespace zonesim {
namespace {

using RowNumbers = std::vector<size_t>;

// Two significant digits, with no exponent.
std::string figure(double value) {
  const int decimals = value >= 9.95 ? 0 : value >= 0.095 ? 1 : value >= 0.0095 ? 2 : 3;
  return fmt::format("{:.{}f}", value, decimals);
}

class Wording {
 public:
  Wording(const CountedRun& run, const Timing& timing) : run_(run), timing_(timing) {}

  std::string names(std::span<const size_t> rows, const char* conjunction) const {
    std::vector<std::string> texts;
    for (const size_t row : rows) {
      const std::string& text = run_.results[row].policy.text;
      if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
    }
    return list_words(texts, conjunction);
  }

  double ns_behind(size_t row) const { return timing_.policies[row].cpu_ns - fastest_ns(); }
  double most_ns_behind(size_t row) const {
    return fastest_ns() * (timing_.policies[row].to_fastest.high - 1);
  }

  std::string cycles(double ns) const {
    return fmt::format("{} cycles a {}", figure(cost_of(ns, timing_, run_).cycles),
                       timing_.per_packet ? "packet" : "call");
  }

  std::string cost(double ns) const {
    const std::optional<double> share = cost_of(ns, timing_, run_).core_share;
    if (!share || *share < 1e-5) return cycles(ns);
    return fmt::format("{}, or {}% of a core at this load", cycles(ns), figure(100 * *share));
  }

  std::string longer(size_t row) const {
    const double ratio = timing_.policies[row].cpu_ns / fastest_ns();
    return ratio >= 2 ? figure(ratio) + " times as long" : figure(100 * (ratio - 1)) + "% longer";
  }

 private:
  double fastest_ns() const { return timing_.policies[timing_.fastest].cpu_ns; }

  const CountedRun& run_;
  const Timing& timing_;
};

// The policies, in order of time, by how they stand to the fastest.
struct Standings {
  RowNumbers best;     // the fastest, and those that are surely the same
  RowNumbers open;     // not yet told from it, by a margin that might matter
  RowNumbers close;    // behind, or perhaps behind, by too little to matter
  RowNumbers distant;  // surely behind, by enough to matter
};

Standings standings_of(const CountedRun& run, const Timing& timing, const Wording& words) {
  RowNumbers order(timing.policies.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return timing.policies[row].cpu_ns; });
  const double matters_ns = least_that_matters_ns(run);
  Standings standings;
  for (const size_t row : order) {
    const TimeRatio& ratio = timing.policies[row].to_fastest;
    if (ratio.outcome == Difference::same) {
      standings.best.push_back(row);
    } else if (ratio.outcome == Difference::slower) {
      (words.ns_behind(row) < matters_ns ? standings.close : standings.distant).push_back(row);
    } else {
      (ratio.is_sure && words.most_ns_behind(row) < matters_ns ? standings.close : standings.open)
          .push_back(row);
    }
  }
  // Do not call one policy close and the next distant if their intervals overlap.
  auto& [best, open, close, distant] = standings;
  while (!close.empty() && !distant.empty()) {
    const TimeRatio& last = timing.policies[close.back()].to_fastest;
    if (last.outcome != Difference::slower ||
        last.high <= timing.policies[distant.front()].to_fastest.low)
      break;
    distant.insert(distant.begin(), close.back());
    close.pop_back();
  }
  return standings;
}

std::string on_distant(const RowNumbers& distant, const Wording& words) {
  const std::string nearest = fmt::format("{}: an extra {}", words.longer(distant.front()),
                                          words.cost(words.ns_behind(distant.front())));
  if (distant.size() == 1) return fmt::format("{} takes {}.", words.names(distant, "and"), nearest);
  return fmt::format("{} take at least {}.", words.names(distant, "and"), nearest);
}

}  // namespace

std::string time_verdict(const CountedRun& run, const Timing& timing) {
  const Wording words(run, timing);
  const auto [best, open, close, distant] = standings_of(run, timing, words);
  const std::string fastest = words.names({&timing.fastest, 1}, "");
  if (timing.policies.size() == 1)
    return fmt::format("{} costs {}.", fastest, words.cost(timing.policies[0].cpu_ns));

  RowNumbers good = best;
  good.insert(good.end(), close.begin(), close.end());
  double spread_ns = 0;
  for (const size_t row : good) spread_ns = std::max(spread_ns, words.ns_behind(row));

  if (!open.empty()) {
    const std::string next_step = timing.time_to_settle
                                      ? how_to_settle(timing)
                                      : fmt::format("Give {} first to settle it.", fastest);
    const size_t widest =
        *std::ranges::max_element(open, {}, [&](size_t row) { return words.most_ns_behind(row); });
    return fmt::format(
        "Inconclusive: {} cannot yet be told from {}, and may be up to {} behind. {}",
        words.names(open, "and"), fastest,
        words.cycles(std::max(words.most_ns_behind(widest), 0.0)),
        distant.empty() ? next_step : on_distant(distant, words));
  }
  if (!distant.empty()) {
    const std::string others =
        close.empty() ? ""
                      : fmt::format("; {} {} at most {} behind, which hardly matters",
                                    words.names(close, "and"), close.size() == 1 ? "is" : "are",
                                    words.cycles(spread_ns));
    return fmt::format("Use {}{}. {}", words.names(best, "or"), others, on_distant(distant, words));
  }
  const auto is_slower = [&](size_t row) {
    return timing.policies[row].to_fastest.outcome == Difference::slower;
  };
  const auto slowest = std::find_if(close.rbegin(), close.rend(), is_slower);
  if (slowest == close.rend())
    return fmt::format("No difference that matters: {}.", words.cycles(spread_ns));
  return fmt::format(
      "No difference that matters: {} is fastest and {} takes {}, but that is only {}.", fastest,
      words.names({&*slowest, 1}, ""), words.longer(*slowest),
      words.cost(words.ns_behind(*slowest)));
}

std::string how_to_settle(const Timing& timing) {
  if (!timing.time_to_settle) return "";
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(*timing.time_to_settle).count();
  constexpr int kStep = 5;
  return fmt::format("About --max-time {}s should settle it, or an idle machine.",
                     (seconds + kStep - 1) / kStep * kStep);
}

}  // namespace zonesim

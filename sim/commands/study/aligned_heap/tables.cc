// One function for each table and chart.
#include "sim/commands/study/aligned_heap/tables.h"

#include <fmt/format.h>

#include <cmath>

namespace zonesim::aligned_heap {
namespace {

using DataValue = DataTable::Value;

DataValue count(uint64_t value) { return static_cast<double>(value); }

DataValue percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? DataValue() : DataValue(100.0 * part / whole);
}

// Calls visit(records' name, subject's name, run).
template <class Visit>
void each_run(const Figures& figures, size_t subjects, Visit visit) {
  for (size_t mix = 0; mix < kRecords.size(); ++mix) {
    for (size_t subject = 0; subject < subjects; ++subject) {
      visit(std::string(kRecords[mix].name), std::string(kSubjectNames[subject]),
            figures.runs[mix][subject]);
    }
  }
}

DataTable counts(const Figures& figures) {
  DataTable table = {
      .key = "tunnel_counts",
      .title = "The tunnel workload, counted",
      .columns = {{"records", "records"},
                  {"subject", "vectors\nfrom"},
                  {"tunnels", "tunnels"},
                  {"ended_by", "ended\nby"},
                  {"considered_per_attempt", "blocks per\nattempt", 2},
                  {"free_list_hit_percent", "free-list\nhits %", 2},
                  {"small_cache_hit_percent", "small-cache\nhits %", 1},
                  {"overhead_bytes", "overhead\nB/tunnel", 1}},
      .note =
          "Published for the padded search: 1.00, 99.99% and 72.5%; the last depends on how many "
          "temporaries a workload has. An attempt is one bin searched. Overhead is tags, gaps and "
          "free blocks. In the zone's rows the heap serves all but the vectors."};
  each_run(figures, kSubjects, [&](const auto& records, const auto& subject, const TunnelRun& run) {
    const Progress& end = run.progress.back();
    table.rows.push_back({records, subject, count(end.tunnels), run.stopped ? "budget" : "goal",
                          end.per_attempt(), percent(end.stats.found, end.stats.attempts),
                          percent(end.stats.cache_hits, end.stats.cache_lookups), run.overhead});
  });
  return table;
}

DataTable clocks(const Figures& figures) {
  DataTable table = {.key = "tunnel_clocks",
                     .title = "The tunnel workload, in clocks per call",
                     .columns = {{"records", "records"},
                                 {"subject", "vectors\nfrom"},
                                 {"tunnels", "tunnels"},
                                 {"vector_clocks", "a vector"},
                                 {"alloc_clocks", "any\nallocation"},
                                 {"free_clocks", "any free"}},
                     .note =
                         "Published for the padded search: 276 an allocation and 173 a free, on "
                         "other hardware."};
  each_run(figures, kSubjects, [&](const auto& records, const auto& subject, const TunnelRun& run) {
    table.rows.push_back({records, subject, count(run.progress.back().tunnels), run.vector_clocks,
                          run.alloc_clocks, run.free_clocks});
  });
  return table;
}

DataTable growth(const Figures& figures) {
  DataTable table = {
      .key = "growth",
      .title = "How the searches that spent their budget grew",
      .columns = {{"records", "records"},
                  {"subject", "search"},
                  {"tunnels", "tunnels"},
                  {"considered", "blocks\nconsidered"},
                  {"considered_per_attempt", "per\nattempt", 2},
                  {"exponent", "exponent", 2}},
      .note = "The exponent is the log-log slope from the row above: 1 is linear, 2 quadratic."};
  each_run(figures, kZone, [&](const auto& records, const auto& subject, const TunnelRun& run) {
    if (!run.stopped) return;
    Progress last;
    for (const Progress& now : run.progress) {
      DataValue exponent;
      if (last.stats.considered != 0) {
        exponent = std::log(static_cast<double>(now.stats.considered) / last.stats.considered) /
                   std::log(static_cast<double>(now.tunnels) / last.tunnels);
      }
      table.rows.push_back({records, subject, count(now.tunnels), count(now.stats.considered),
                            now.per_attempt(), exponent});
      last = now;
    }
  });
  return table;
}

DataTable test_vectors(const Figures& figures) {
  const auto text = [](const std::vector<Call>& calls) {
    return calls.empty() ? "none within the bounds" : describe(calls);
  };
  return {.key = "test_vectors",
          .title = "The smallest sequences that defeat round-up",
          .columns = {{"defeat", "defeat"}, {"calls", "calls"}},
          .rows = {{"once", text(figures.defeat_once)}, {"lasting", text(figures.defeat_lasting)}}};
}

DataTable vectors_alone(const Figures& figures) {
  DataTable table = {
      .key = "vectors_alone",
      .title = "The vectors alone, in clocks per call",
      .columns = {{"tunnels", "tunnels"},
                  {"subject", "from"},
                  {"alloc_clocks", "alloc", 1},
                  {"alloc_low", "low", 1},
                  {"alloc_high", "high", 1},
                  {"write_clocks", "alloc,\nwrite", 1},
                  {"write_low", "low", 1},
                  {"write_high", "high", 1},
                  {"free_clocks", "free", 1},
                  {"free_low", "low", 1},
                  {"free_high", "high", 1},
                  {"first_free_clocks", "first\nfree", 1},
                  {"bytes", "bytes\neach", 1},
                  {"faults_per_thousand", "faults\n/1,000", 2}},
      .note = fmt::format(
          "Medians with {:.0f}% intervals. Free is timed on a second filling; at the first free a "
          "zone also faults in its buckets, which its bytes leave out. Faults are those left in "
          "the other times.",
          100 * figures.scales.front().costs[kZone].clocks[kAllocate].confidence)};
  for (const Scale& scale : figures.scales) {
    for (size_t subject = 0; subject < kSubjects; ++subject) {
      const VectorCost& cost = scale.costs[subject];
      std::vector<DataValue> row = {count(scale.tunnels), std::string(kSubjectNames[subject])};
      for (const Estimate& step : cost.clocks)
        row.insert(row.end(), {step.median, step.low, step.high});
      row.insert(row.end(), {cost.first_free, cost.bytes, cost.faults});
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

DataTable zone_speed(const Figures& figures) {
  constexpr std::array<const char*, kSteps> kStepNames = {"alloc", "alloc, write", "free"};
  DataTable table = {.key = "zone_speed",
                     .title = "The vectors alone: each search's time over the zone's",
                     .columns = {{"tunnels", "tunnels"},
                                 {"step", "step"},
                                 {"subject", "search"},
                                 {"ratio", "ratio", 2},
                                 {"ratio_low", "low", 2},
                                 {"ratio_high", "high", 2},
                                 {"outcome", "the search is"}}};
  for (const Scale& scale : figures.scales) {
    for (size_t step = 0; step < kSteps; ++step) {
      for (size_t subject = 0; subject < kZone; ++subject) {
        const TimeRatio& ratio = scale.costs[subject].over_zone[step];
        table.rows.push_back({count(scale.tunnels), kStepNames[step],
                              std::string(kSubjectNames[subject]), ratio.value, ratio.low,
                              ratio.high, std::string(name_of(ratio.outcome))});
      }
    }
  }
  return table;
}

LineChart search_chart(const Figures& figures) {
  LineChart chart = {.title = "Blocks considered per attempt, by search and size of record",
                     .x_title = "tunnels",
                     .y_title = "blocks per attempt",
                     .series = {},
                     .log_x = true,
                     .log_y = true};
  each_run(figures, kZone, [&](const auto& records, const auto& subject, const TunnelRun& run) {
    LineChart::Series series = {subject + ", " + records, {}};
    for (const Progress& now : run.progress)
      series.points.push_back({static_cast<double>(now.tunnels), now.per_attempt()});
    chart.series.push_back(std::move(series));
  });
  return chart;
}

LineChart cost_chart(const Figures& figures) {
  LineChart chart = {.title = "Allocating and writing the vectors alone",
                     .x_title = "tunnels",
                     .y_title = "clocks per vector",
                     .series = {},
                     .log_x = true};
  for (size_t subject = 0; subject < kSubjects; ++subject) {
    LineChart::Series series = {std::string(kSubjectNames[subject]), {}};
    for (const Scale& scale : figures.scales) {
      series.points.push_back({static_cast<double>(scale.tunnels),
                               scale.costs[subject].clocks[kAllocateAndWrite].median});
    }
    chart.series.push_back(std::move(series));
  }
  return chart;
}

}  // namespace

std::vector<DataTable> tables(const Figures& figures) {
  return {counts(figures),       clocks(figures),        growth(figures),
          test_vectors(figures), vectors_alone(figures), zone_speed(figures)};
}

std::vector<Block> charts(const Figures& figures) {
  return {search_chart(figures), cost_chart(figures)};
}

}  // namespace zonesim::aligned_heap

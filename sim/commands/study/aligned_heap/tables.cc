// One function for each table and chart.
#include <fmt/format.h>

#include <cmath>
#include "sim/commands/study/aligned_heap/aligned_heap.h"
#include "sim/commands/study/shared/gain.h"

namespace zonesim::aligned_heap {
namespace {

Value percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? Value() : Value(100.0 * part / whole);
}

// Calls visit(records' name, subject's name, run).
template <class Visit>
void each_run(const Figures& figures, size_t subjects, Visit visit) {
  for (size_t mix = 0; mix < kRecords.size(); ++mix) {
    for (size_t subject = 0; subject < subjects; ++subject) {
      visit(kRecords[mix].name, kSubjectNames[subject], figures.runs[mix][subject]);
    }
  }
}

Row name_run(std::string_view records, std::string_view subject, uint64_t tunnels) {
  return {{"records", "records", records},
          {"subject", "vectors\nfrom", subject},
          {"tunnels", "tunnels", tunnels}};
}

Figure per_attempt(const Progress& at) {
  return {"considered_per_attempt", "blocks per\nattempt", at.per_attempt(), with_decimals(2)};
}

StudyTable counts(const Figures& figures) {
  StudyTable table{
      "tunnel_counts", "The tunnel workload, counted",
      "Published for the padded search: 1.00, 99.99% and 72.5%; the last depends on how many "
      "temporaries a workload has. An attempt is one bin searched. Overhead is tags, gaps and "
      "free blocks. In the zone's rows the heap serves all but the vectors."};
  each_run(figures, kSubjects, [&](auto records, auto subject, const TunnelRun& run) {
    const auto& [tunnels, stats] = run.progress.back();
    append(table.rows.emplace_back(name_run(records, subject, tunnels)),
           {{"ended_by", "ended\nby", run.stopped ? "budget" : "goal"},
            per_attempt(run.progress.back()),
            {"free_list_hit_percent", "free-list\nhits %", percent(stats.found, stats.attempts),
             with_decimals(2)},
            {"small_cache_hit_percent", "small-cache\nhits %",
             percent(stats.cache_hits, stats.cache_lookups), with_decimals(1)},
            {"overhead_bytes", "overhead\nB/tunnel", run.overhead, with_decimals(1)}});
  });
  return table;
}

StudyTable clocks(const Figures& figures) {
  StudyTable table{
      "tunnel_clocks", "The tunnel workload, in clocks per call",
      "Published for the padded search: 276 an allocation and 173 a free, on other hardware."};
  each_run(figures, kSubjects, [&](auto records, auto subject, const TunnelRun& run) {
    append(table.rows.emplace_back(name_run(records, subject, run.progress.back().tunnels)),
           {{"vector_clocks", "a vector", run.vector_clocks},
            {"alloc_clocks", "any\nallocation", run.alloc_clocks},
            {"free_clocks", "any free", run.free_clocks}});
  });
  return table;
}

StudyTable growth(const Figures& figures) {
  StudyTable table{
      "growth", "How the searches that spent their budget grew",
      "The exponent is the log-log slope from the row above: 1 is linear, 2 quadratic."};
  each_run(figures, kZone, [&](auto records, auto subject, const TunnelRun& run) {
    if (!run.stopped) return;
    Progress last;
    for (const Progress& now : run.progress) {
      Value exponent;
      if (last.stats.considered != 0) {
        exponent = std::log(static_cast<double>(now.stats.considered) / last.stats.considered) /
                   std::log(static_cast<double>(now.tunnels) / last.tunnels);
      }
      append(table.rows.emplace_back(name_run(records, subject, now.tunnels)),
             {{"considered", "blocks\nconsidered", now.stats.considered},
              per_attempt(now),
              {"exponent", "exponent", exponent, with_decimals(2)}});
      last = now;
    }
  });
  return table;
}

StudyTable test_vectors(const Figures& figures) {
  const auto row = [](const char* defeat, const std::vector<Call>& calls) {
    return Row{{"defeat", "defeat", defeat},
               {"calls", "calls", calls.empty() ? "none within the bounds" : describe(calls)}};
  };
  return {"test_vectors",
          "The smallest sequences that defeat round-up",
          "",
          {row("once", figures.defeat_once), row("lasting", figures.defeat_lasting)}};
}

constexpr std::array<const char*, kSteps> kStepNames = {"alloc", "alloc, write", "free"};

StudyTable vectors_alone(const Figures& figures) {
  StudyTable table{
      "vectors_alone", "The vectors alone, in clocks per call",
      fmt::format(
          "Medians with {:.0f}% intervals. Free is timed on a second filling; at the first free a "
          "zone also faults in its buckets, which its bytes leave out. Faults are those left in "
          "the other times.",
          100 * figures.scales.front().costs[kZone].clocks[kAllocate].confidence)};
  for (const Scale& scale : figures.scales) {
    for (size_t subject = 0; subject < kSubjects; ++subject) {
      const VectorCost& cost = scale.costs[subject];
      Row& row = table.rows.emplace_back(
          Row{{"tunnels", "tunnels", scale.tunnels}, {"subject", "from", kSubjectNames[subject]}});
      for (size_t step = 0; step < kSteps; ++step) {
        const std::string key = std::array{"alloc", "write", "free"}[step];
        add_interval(row, {key + "_clocks", key + "_low", key + "_high"}, kStepNames[step],
                     cost.clocks[step], 1);
      }
      append(row, {{"first_free_clocks", "first\nfree", cost.first_free, with_decimals(1)},
                   {"bytes", "bytes\neach", cost.bytes, with_decimals(1)},
                   {"faults_per_thousand", "faults\n/1,000", cost.faults, with_decimals(2)}});
    }
  }
  return table;
}

StudyTable zone_speed(const Figures& figures) {
  StudyTable table{"zone_speed", "The vectors alone: each search's time over the zone's"};
  for (const Scale& scale : figures.scales) {
    for (size_t step = 0; step < kSteps; ++step) {
      for (size_t subject = 0; subject < kZone; ++subject) {
        const TimeRatio& ratio = scale.costs[subject].over_zone[step];
        Row& row = table.rows.emplace_back(Row{{"tunnels", "tunnels", scale.tunnels},
                                               {"step", "step", kStepNames[step]},
                                               {"subject", "search", kSubjectNames[subject]}});
        add_interval(row, {"ratio", "ratio_low", "ratio_high"}, "ratio",
                     {ratio.value, ratio.low, ratio.high}, 2);
        row.emplace_back("outcome", "the search is", name_of(ratio.outcome));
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
    LineChart::Series series = {fmt::format("{}, {}", subject, records), {}};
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

std::vector<StudyTable> tables(const Figures& figures) {
  return {counts(figures),       clocks(figures),        growth(figures),
          test_vectors(figures), vectors_alone(figures), zone_speed(figures)};
}

std::vector<Block> charts(const Figures& figures) {
  return {search_chart(figures), cost_chart(figures)};
}

}  // namespace zonesim::aligned_heap

// Measures the allocators, and prints one JSON object a line for tests/bench/run to report.
// Usage: allocators SAMPLES PRECISION SECONDS [CASE...]
// With SAMPLES of 0, a case is sampled until it has the PRECISION (a share) or SECONDS have passed.
#include <fmt/core.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "sim/engine/timed/paired.h"
#include "sim/engine/timed/pinned.h"
#include "tests/bench/memory.h"
#include "tests/bench/rcu.h"
#include "tests/bench/subjects.h"

namespace bench {
namespace {

struct Row {
  std::string group;
  std::string subject;
  Sampler sample;
};

void print(std::string_view group, std::string_view subject, const zonesim::Estimate& estimate) {
  fmt::print(R"({{"case": "{}", "subject": "{}", "median": {}, "low": {}, "high": {}, )"
             R"("sure": {}}})"
             "\n",
             group, subject, estimate.median, estimate.low, estimate.high,
             estimate.confidence >= zonesim::kPairedConfidence);
  std::fflush(stdout);
}

// Prints each row's time, and its paired ratio to every other row.
void measure(const std::vector<Row>& rows, const zonesim::SamplingPlan& plan) {
  const zonesim::PairedSamples samples(
      rows.size(), plan, [&](size_t row, size_t round) { return rows[row].sample(round); });
  for (size_t row = 0; row < rows.size(); ++row) {
    print(rows[row].group, rows[row].subject, samples.time(row));
    for (size_t other = 0; other < rows.size(); ++other) {
      const zonesim::TimeRatio ratio = samples.ratio(row, other);
      fmt::print(R"({{"case": "{}", "subject": "{}", "over": ["{}", "{}"], )"
                 R"("median": {}, "low": {}, "high": {}, "sure": {}}})"
                 "\n",
                 rows[row].group, rows[row].subject, rows[other].group, rows[other].subject,
                 ratio.value, ratio.low, ratio.high, ratio.is_sure);
    }
  }
}

zonesim::SamplingPlan plan_for(int samples, double precision, double seconds) {
  using std::chrono::nanoseconds;
  constexpr size_t kRoundsToBeSure = 15;  // the fewest that give 40 rows their intervals
  if (samples > 0) {
    return {.precision = precision,
            .max_time = {},
            .least_time = nanoseconds::max(),
            .least_rounds = static_cast<size_t>(samples)};
  }
  return {
      .precision = precision,
      .max_time = std::chrono::duration_cast<nanoseconds>(std::chrono::duration<double>(seconds)),
      .least_rounds = kRoundsToBeSure};
}

void measure_memory(const std::vector<Subject>& subjects) {
  const auto exactly = [](double value) { return zonesim::Estimate{value, value, value, 1}; };
  for (const Subject& subject : subjects) {
    // Every way to call a pool uses the same memory.
    const bool is_twin = subject.kind == Kind::ours      ? subject.name != "Zone"
                         : subject.kind == Kind::mempool ? subject.name != "rte ring"
                                                         : false;
    if (subject.kind == Kind::floor || is_twin) continue;
    print("resident", subject.name, exactly(resident_over_payload(subject)));
    // A mempool's size is fixed.
    if (subject.kind == Kind::mempool) continue;
    print("1000-threads", subject.name, exactly(resident_after_threads(subject)));
  }
  print("stranded", "Zone", exactly(stranded_after_threads()));
}

void add_rows(const Case& one, const std::vector<Subject>& subjects, std::vector<Row>& rows) {
  for (const Subject& subject : subjects) {
    if (Sampler sample = subject.prepare(one)) {
      rows.push_back({one.name, subject.name, std::move(sample)});
    }
  }
}

void run(const zonesim::SamplingPlan& plan, const std::vector<std::string>& chosen) {
  const auto wanted = [&](const std::string& name) {
    return chosen.empty() || std::ranges::count(chosen, name) != 0;
  };
  std::vector<Subject> subjects;
  for (const auto& some :
       {uzone_subjects(), c_subjects(), mempool_subjects(), malloc_subjects(), {floor_subject()}}) {
    subjects.insert(subjects.end(), some.begin(), some.end());
  }
  fmt::print(R"({{"dpdk": "{}", "compiler": "{}", "rseq": {}, "cores": {}}})"
             "\n",
             dpdk_version(), __VERSION__, uzone::uses_rseq(), zonesim::cores_to_time_on().size());
  std::fflush(stdout);
  if (wanted("memory")) measure_memory(subjects);

  const std::vector<Case> cases = all_cases();
  for (const Case& one : cases) {
    if (!wanted(one.name)) continue;
    std::vector<Row> rows;
    add_rows(one, subjects, rows);
    // These two are compared with `burst`, which is therefore taken in the same rounds.
    Case alone = *std::ranges::find(cases, "burst", &Case::name);
    alone.name = "beside " + one.name;
    if (one.name == "2-threads" || one.name == "near-limit") add_rows(alone, subjects, rows);
    measure(rows, plan);
  }

  if (wanted("rcu")) {
    std::vector<Row> rows;
    for (RcuVariant& variant : rcu_variants()) {
      rows.push_back({"rcu", variant.name, std::move(variant.sample)});
    }
    measure(rows, plan);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    if (argc < 4)
      throw std::invalid_argument("usage: allocators SAMPLES PRECISION SECONDS [CASE...]");
    bench::run(bench::plan_for(std::stoi(argv[1]), std::stod(argv[2]), std::stod(argv[3])),
               {argv + 4, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}

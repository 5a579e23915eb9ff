// Measures the allocators, and prints one JSON object a line for tests/bench/run to report.
// Usage: allocators SAMPLES [CASE...]
#include <fmt/core.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstdio>

#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/sampling.h"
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
  fmt::print(R"({{"case": "{}", "subject": "{}", "median": {}, "low": {}, "high": {}}})"
             "\n",
             group, subject, estimate.median, estimate.low, estimate.high);
  std::fflush(stdout);
}

void measure(const std::vector<Row>& rows, size_t samples) {
  const auto estimates =
      zonesim::interleave(rows.size(), samples, [&](size_t row) { return rows[row].sample(); });
  for (size_t i = 0; i < rows.size(); ++i) print(rows[i].group, rows[i].subject, estimates[i]);
}

void measure_memory(const std::vector<Subject>& subjects) {
  const auto exactly = [](double value) { return zonesim::Estimate{value, value, value, 1}; };
  for (const Subject& subject : subjects) {
    if (subject.kind == Kind::floor) continue;
    print("resident", subject.name, exactly(resident_over_payload(subject)));
    // A mempool's size is fixed, and a Cache has one thread.
    if (subject.kind == Kind::mempool || subject.name == "Cache") continue;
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

void run(size_t samples, const std::vector<std::string>& chosen) {
  const auto wanted = [&](const std::string& name) {
    return chosen.empty() || std::ranges::count(chosen, name) != 0;
  };
  std::vector<Subject> subjects;
  for (const auto& some :
       {uzone_subjects(), mempool_subjects(), malloc_subjects(), {floor_subject()}}) {
    subjects.insert(subjects.end(), some.begin(), some.end());
  }
  fmt::print(R"({{"dpdk": "{}", "rseq": {}, "cores": {}}})"
             "\n",
             dpdk_version(), uzone::uses_rseq(), zonesim::cores_to_time_on().size());
  std::fflush(stdout);
  if (wanted("memory")) measure_memory(subjects);

  const std::vector<Case> cases = all_cases();
  for (const Case& one : cases) {
    if (!wanted(one.name)) continue;
    std::vector<Row> rows;
    add_rows(one, subjects, rows);
    // Scaling is a ratio too, so its other half is taken in the same rounds.
    Case alone = *std::ranges::find(cases, "burst", &Case::name);
    alone.name = "1-thread";
    if (one.name == "2-threads") add_rows(alone, subjects, rows);
    // Samples of many threads are long.
    measure(rows, one.threads() > 2 ? (samples + 3) / 4 : samples);
  }

  if (wanted("rcu")) {
    std::vector<Row> rows;
    for (RcuVariant& variant : rcu_variants()) {
      rows.push_back({"rcu", variant.name, std::move(variant.sample)});
    }
    measure(rows, (samples + 1) / 2);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::invalid_argument("usage: allocators SAMPLES [CASE...]");
    bench::run(std::max(std::stoi(argv[1]), 1), {argv + 2, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}

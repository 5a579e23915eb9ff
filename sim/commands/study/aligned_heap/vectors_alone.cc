// The heap against a zone, on the only calls that both can serve. Whole loops are timed: reading
// the counter costs more than a zone's call does.
#include <sys/resource.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstring>

#include "sim/commands/study/aligned_heap/aligned_heap.h"
#include "sim/commands/study/shared/gain.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::aligned_heap {
namespace {

constexpr uint64_t kLeastCalls = 100'000;  // in a sample

// Each is compared with the first.
constexpr std::array<Subject, kSubjects> kOrder = {kZone, kOriginal, kRoundUp, kPadded};

struct HeapPort {
  heap::Heap heap;
  void* alloc() { return alloc_vector(heap); }
  void free(void* vector) { heap.free(vector); }
};

// Sums over a sample.
struct Totals {
  double vectors = 0;
  double clocks = 0;
  double first_free_clocks = 0;
  double faults = 0;
  double bytes = 0;
};

int64_t page_faults() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

// Returns the clocks that `work` took, and adds to `faults`.
template <class Work>
uint64_t timed(double& faults, Work work) {
  const int64_t before = page_faults();
  const uint64_t start = read_clocks();
  work();
  const uint64_t clocks = read_clocks() - start;
  faults += page_faults() - before;
  return clocks;
}

// A zone maps its own buckets, and faults them in when it is first freed to. So the frees that are
// compared are those of a second filling, on both sides.
template <class Port>
void lap(Port& port, std::span<void*> vectors, Step step, Totals& totals) {
  const bool write = step != kAllocate;
  const auto fill = [&port, vectors, write] {
    for (void*& kept : vectors) {
      void* vector = port.alloc();
      if (vector == nullptr) throw CannotMeasure("the memory set aside for vectors ran out");
      if (write) std::memset(vector, 1, kVectorBytes);
      kept = vector;
    }
  };
  const auto empty = [&port, vectors] {
    for (void* vector : vectors) port.free(vector);
  };
  totals.vectors += vectors.size();
  if (step != kFree) {
    totals.clocks += timed(totals.faults, fill);
    return;
  }
  double first_faults = 0;
  fill();
  totals.first_free_clocks += timed(first_faults, empty);
  fill();
  totals.clocks += timed(totals.faults, empty);
}

Totals sample(Arena& arena, Subject subject, std::span<void*> vectors, size_t size, Step step) {
  Totals totals;
  for (; vectors.size() >= size; vectors = vectors.subspan(size)) {
    if (subject == kZone) {
      uzone::Zone zone(vector_zone(arena));
      lap(zone, vectors.first(size), step, totals);
      totals.bytes = arena.taken();
    } else {
      // What the small-object cache keeps of the first filling is no use to the second.
      const size_t lines = size + 4 * heap::SmallCache::kEntries;
      HeapPort port = {{arena.take_pages(lines * kVectorAlign), search_of(subject)}};
      lap(port, vectors.first(size), step, totals);
      totals.bytes += port.heap.bytes();
    }
  }
  return totals;
}

// One size, subject and step, with what its samples give besides their times.
struct VectorRow {
  Scale* scale;
  Subject subject;
  Step step;
  std::vector<double> first_frees = {};
  double faults = 0;  // per vector, summed over the samples
};

}  // namespace

std::vector<Scale> time_vectors_alone(Arena& arena, std::span<const uint64_t> sizes,
                                      SamplingPlan plan, StudyResult& result) {
  std::vector<Scale> scales;
  for (const uint64_t size : sizes) scales.push_back({size});
  std::vector<void*> vectors(sizes.back());
  std::vector<VectorRow> rows;
  for (Scale& scale : scales) {
    for (const Subject subject : kOrder) {
      arena.rewind();
      const Totals totals = sample(arena, subject, vectors, scale.tunnels, kAllocate);
      scale.costs[subject].bytes = totals.bytes / totals.vectors;
    }
    for (const Step step : {kAllocate, kAllocateAndWrite, kFree}) {
      for (const Subject subject : kOrder) rows.push_back({&scale, subject, step});
    }
  }

  plan.group = kSubjects;
  size_t used = 0;
  const PairedSamples samples(rows.size(), plan, [&](size_t number, size_t round) {
    VectorRow& row = rows[number];
    const uint64_t size = row.scale->tunnels;
    arena.rewind(round);
    arena.take_pages(used % (bytes_for_tunnels(sizes.back()) / 2));
    const auto some = std::span(vectors).first(std::min(std::max(size, kLeastCalls), sizes.back()));
    const Totals totals = sample(arena, row.subject, some, size, row.step);
    used = arena.taken();
    row.first_frees.push_back(totals.first_free_clocks / totals.vectors);
    row.faults += totals.faults / totals.vectors;
    return totals.clocks / totals.vectors;
  });
  for (size_t number = 0; number < rows.size(); ++number) {
    const VectorRow& row = rows[number];
    VectorCost& cost = row.scale->costs[row.subject];
    cost.clocks[row.step] = samples.time(number);
    cost.over_zone[row.step] = samples.ratio(number);
    cost.faults += 1000 * row.faults / static_cast<double>(samples.rounds(number) * kSteps);
    if (row.step == kFree) cost.first_free = estimate_median(row.first_frees).median;
  }
  describe_sampling(samples, rows.size(), plan, result);
  return scales;
}

}  // namespace zonesim::aligned_heap

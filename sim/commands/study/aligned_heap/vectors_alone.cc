// Whole loops are timed: reading the counter costs more than a zone's call does.
#include "sim/commands/study/aligned_heap/vectors_alone.h"

#include <sys/resource.h>
#include <uzone/zone/zone.h>

#include <cstring>

#include "sim/commands/study/aligned_heap/clocks.h"
#include "sim/commands/study/aligned_heap/vector.h"
#include "sim/engine/timed/pinned.h"
#include "sim/engine/timed/sampling.h"

namespace zonesim::aligned_heap {
namespace {

struct HeapPort {
  heap::Heap heap;
  void* alloc() { return alloc_vector(heap); }
  void free(void* vector) { heap.free(vector); }
};

// Sums over a sample.
struct Totals {
  double vectors = 0;
  double alloc_clocks = 0;
  double first_free_clocks = 0;
  double free_clocks = 0;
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
// compared are those of a second filling, on both sides. They are taken only if `write`.
template <class Port>
void lap(Port& port, std::span<void*> vectors, bool write, Totals& totals) {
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
  totals.alloc_clocks += timed(totals.faults, fill);
  if (!write) return;
  double first_faults = 0;
  totals.first_free_clocks += timed(first_faults, empty);
  fill();
  totals.free_clocks += timed(totals.faults, empty);
}

Totals sample(Pages& pages, Subject subject, std::span<void*> vectors, size_t size, bool write) {
  pages.rewind();
  Totals totals;
  for (; vectors.size() >= size; vectors = vectors.subspan(size)) {
    if (subject == kZone) {
      uzone::Zone zone(pages.zone_options());
      lap(zone, vectors.first(size), write, totals);
      totals.bytes = pages.taken();
    } else {
      // What the small-object cache keeps of the first filling is no use to the second.
      const size_t lines = size + 4 * heap::SmallCache::kEntries;
      HeapPort port = {{pages.take(lines * kVectorAlign), search_of(subject)}};
      lap(port, vectors.first(size), write, totals);
      totals.bytes += port.heap.bytes();
    }
  }
  return totals;
}

}  // namespace

std::vector<Scale> time_vectors_alone(Pages& pages, std::span<const uint64_t> sizes,
                                      size_t rounds) {
  std::vector<Scale> scales;
  for (const uint64_t size : sizes) scales.push_back({size});
  std::vector<void*> vectors(sizes.back());

  // Each cell, a size and a subject, has two rows: the odd one writes, and its frees count.
  const size_t cells = sizes.size() * kSubjects;
  const auto cost = [&](size_t cell) -> VectorCost& {
    return scales[cell / kSubjects].costs[cell % kSubjects];
  };
  std::vector<std::vector<double>> frees(cells);
  std::vector<std::vector<double>> first_frees(cells);
  const std::vector<Estimate> allocs = interleave(2 * cells, rounds, [&](size_t row) {
    const size_t cell = row / 2;
    const bool write = row % 2 == 1;
    const Totals totals = sample(pages, static_cast<Subject>(cell % kSubjects), vectors,
                                 sizes[cell / kSubjects], write);
    if (write) {
      frees[cell].push_back(totals.free_clocks / totals.vectors);
      first_frees[cell].push_back(totals.first_free_clocks / totals.vectors);
    } else {
      cost(cell).bytes = totals.bytes / totals.vectors;
    }
    cost(cell).faults += 1000 * totals.faults / totals.vectors / (2 * rounds);
    return totals.alloc_clocks / totals.vectors;
  });
  for (size_t cell = 0; cell < cells; ++cell) {
    cost(cell).first_free = estimate_median(first_frees[cell]).median;
    cost(cell).clocks = {allocs[2 * cell], allocs[2 * cell + 1], estimate_median(frees[cell])};
  }
  return scales;
}

}  // namespace zonesim::aligned_heap

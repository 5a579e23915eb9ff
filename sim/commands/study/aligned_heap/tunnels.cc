// The tunnel workload: aligned vectors among a control plane's other allocations. Each call is
// timed by itself, as mheap does it.
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "sim/base/random.h"
#include "sim/commands/study/aligned_heap/aligned_heap.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::aligned_heap {
namespace {

constexpr size_t kSlack = 4 << 20;

// A table that grows by half each time has used, with all its earlier copies, at most three times
// its final size.
size_t heap_bytes(uint64_t tunnels) {
  const size_t table = 3 * (kTableEntry * 3 / 2);
  return kSlack + tunnels * (table + kRecords.back().most + 2 * kVectorAlign + 2 * heap::kTagBytes);
}

struct Meter {
  uint64_t clocks = 0;
  uint64_t calls = 0;

  template <class Work>
  void time(Work work) {
    const uint64_t start = read_clocks();
    work();
    clocks += read_clocks() - start;
    ++calls;
  }

  template <class Alloc>
  void* allocate(uint32_t bytes, Alloc alloc) {
    void* object = nullptr;
    time([&] { object = alloc(); });
    if (object == nullptr) throw CannotMeasure("the memory set aside for tunnels ran out");
    std::memset(object, 1, bytes);
    return object;
  }

  double mean() const { return static_cast<double>(clocks) / calls; }
};

// What the two readings around a call cost by themselves.
double idle_clocks() {
  std::vector<double> means;
  for (int batch = 0; batch < 15; ++batch) {
    Meter idle;
    while (idle.calls < 1000) idle.time([] {});
    means.push_back(idle.mean());
  }
  return estimate_median(means).median;
}

class ControlPlane {
 public:
  ControlPlane(Arena& arena, Subject subject, uint64_t most)
      : arena_(arena),
        heap_(arena.take_pages(heap_bytes(most)), search_of(subject)),
        zone_start_(arena.taken()),
        tunnels_(most) {
    if (subject == kZone) zone_.emplace(vector_zone(arena));
  }

  void create(const Records& records) {
    if (count_ == table_entries_) grow_table();
    void* scratch = alloc(random_size(kLeastScratch, kMostScratch));
    const uint32_t record_bytes = random_size(records.least, records.most);
    Tunnel& tunnel = tunnels_[count_++];
    tunnel.record = alloc(record_bytes);
    tunnel.vector = vectors_.allocate(
        kVectorBytes, [this] { return zone_ ? zone_->alloc() : alloc_vector(heap_); });
    free(scratch);
    live_bytes_ += record_bytes + kVectorBytes;
  }

  // Deletes the tunnels, oldest first, and fills in the run's costs.
  void finish(TunnelRun& run) {
    const size_t held = heap_.bytes() + arena_.taken() - zone_start_;
    run.overhead = static_cast<double>(held - live_bytes_ - table_entries_ * kTableEntry) / count_;
    for (const Tunnel& tunnel : std::span(tunnels_).first(count_)) {
      frees_.time([&] { zone_ ? zone_->free(tunnel.vector) : heap_.free(tunnel.vector); });
      free(tunnel.record);
    }
    const double idle = idle_clocks();
    const Meter allocs = {plain_.clocks + vectors_.clocks, plain_.calls + vectors_.calls};
    run.vector_clocks = std::max(0.0, vectors_.mean() - idle);
    run.alloc_clocks = std::max(0.0, allocs.mean() - idle);
    run.free_clocks = std::max(0.0, frees_.mean() - idle);
  }

  Progress progress() const { return {count_, heap_.stats()}; }

 private:
  struct Tunnel {
    void* record;
    void* vector;
  };

  uint32_t random_size(uint32_t least, uint32_t most) {
    return heap::kWord * random_.between(least / heap::kWord, most / heap::kWord);
  }
  void* alloc(uint32_t bytes) {
    return plain_.allocate(bytes, [&] { return heap_.alloc(bytes); });
  }
  void free(void* object) {
    frees_.time([&] { heap_.free(object); });
  }
  void grow_table() {
    table_entries_ += table_entries_ / 2 + 1;
    void* old = std::exchange(table_, alloc(table_entries_ * kTableEntry));
    if (old != nullptr) free(old);
  }

  Arena& arena_;
  heap::Heap heap_;
  size_t zone_start_;
  std::optional<uzone::Zone> zone_;
  std::vector<Tunnel> tunnels_;
  Random random_{1};
  uint64_t count_ = 0;
  uint64_t live_bytes_ = 0;  // of records and vectors
  void* table_ = nullptr;
  uint64_t table_entries_ = 0;
  Meter plain_;
  Meter vectors_;
  Meter frees_;
};

}  // namespace

size_t bytes_for_tunnels(uint64_t tunnels) {
  return heap_bytes(tunnels) + kSlack + tunnels * (kVectorAlign + kVectorAlign / 4);
}

TunnelRun run_tunnels(Arena& arena, Subject subject, const Records& records, uint64_t tunnels,
                      uint64_t budget) {
  ControlPlane plane(arena, subject, tunnels);
  TunnelRun run;
  for (uint64_t count = 1, next_sample = 1000; count <= tunnels && !run.stopped; ++count) {
    plane.create(records);
    run.stopped = count < tunnels && plane.progress().stats.considered >= budget;
    if (count == next_sample || count == tunnels || run.stopped) {
      run.progress.push_back(plane.progress());
      next_sample *= 2;
    }
  }
  plane.finish(run);
  return run;
}

}  // namespace zonesim::aligned_heap

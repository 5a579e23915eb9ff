// Only how many items each cache holds matters here, so hits are taken many at a time.
#include "sim/engine/size/probe.h"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "sim/engine/counted_zone.h"

namespace zonesim {
namespace {

using uzone::internal::Front;
using uzone::internal::OwnedCache;
using uzone::internal::SlotKind;

class Probe {
 public:
  Probe(const Tape& tape, const PolicySpec& policy, uint64_t limit)
      : backend_({.geometry = policy.geometry(),
               .depot = policy.depot,
               .recover = false,
               .limit = limit},
              source_),
        shape_(policy.geometry().shape),
        cpus_(tape.cpus()),
        items_(std::max({tape.largest_bulk(), policy.capacity, 1U}), ItemMarks::unused()) {
    for (Cpu& cpu : cpus_) cpu.cache = policy.info->make_cache(backend_);
  }

  bool play(std::span<const Run> runs) {
    for (const Run& run : runs) {
      Cpu& cpu = cpus_[run.cpu];
      if (run.op == Run::Op::pairs && cpu.settled) continue;
      cpu.settled = false;
      if (!play(cpu, run)) return false;
    }
    return true;
  }

  const uzone::internal::Depot& depot() const { return backend_.depot(); }

 private:
  struct Cpu {
    std::unique_ptr<OwnedCache> cache;
    bool settled = false;  // its last calls were a pair that hit, so another would change nothing
  };

  struct Observer {
    void slot_hit() {}
    void missed() { saw_miss = true; }
    bool saw_miss = false;
  };

  bool play(Cpu& cpu, Run run) {
    OwnedCache& cache = *cpu.cache;
    switch (run.op) {
      case Run::Op::allocs:
        return alloc_singly(cache, run.count);
      case Run::Op::pairs:
        return play_pairs(cpu, run.count);
      case Run::Op::alloc_bulk:
        return cache.alloc_bulk(items(run.count));
      case Run::Op::frees:
        free_singly(cache, run.count - std::exchange(not_adopted_, 0));
        break;
      case Run::Op::free_bulk:
        cache.free_bulk(items(run.count - std::exchange(not_adopted_, 0)));
        break;
      case Run::Op::adopt:
        while (run.count-- != 0) not_adopted_ += backend_.depot().take({.out = items(1)}) ? 0 : 1;
        break;
    }
    return true;
  }

  // Once a single call has dealt with the slot, those that would hit in the stack equal a bulk.
  bool alloc_singly(OwnedCache& cache, size_t count) {
    const Front& front = cache.front();
    while (count != 0) {
      if (cache.alloc() == nullptr) return false;
      if (--count == 0 || front.slot.full()) continue;
      const size_t hits = std::min(count, front.stack.size());
      cache.alloc_bulk(items(hits));
      count -= hits;
    }
    return true;
  }

  void free_singly(OwnedCache& cache, size_t count) {
    const Front& front = cache.front();
    while (count != 0) {
      cache.free(items_[0]);
      if (--count == 0 || front.slot.empty()) continue;
      const size_t hits = std::min(count, (shape_.splits ? front.other : front.stack).room());
      cache.free_bulk(items(hits));
      count -= hits;
    }
  }

  bool play_pairs(Cpu& cpu, size_t count) {
    const bool can_settle = !shape_.splits && shape_.slot != SlotKind::global;
    for (; count != 0 && !cpu.settled; --count) {
      Observer observer;
      if (cpu.cache->alloc(observer) == nullptr) return false;
      cpu.cache->free(items_[0], observer);
      cpu.settled = can_settle && !observer.saw_miss;
    }
    return true;
  }

  std::span<void*> items(size_t count) { return {items_.data(), count}; }

  // In this order: the caches empty into the backend, and the backend into the source.
  BlankItems source_;
  uzone::internal::Backend backend_;
  uzone::internal::Shape shape_;
  std::vector<Cpu> cpus_;
  std::vector<void*> items_;  // all alike
  uint32_t not_adopted_ = 0;  // for want of room: the next free leaves them out
};

}  // namespace

std::optional<uint64_t> probe(const Tape& tape, const PolicySpec& policy, uint64_t limit) {
  Probe probe(tape, policy, limit);
  const bool passed = tape.play([&](std::span<const Run> runs) { return probe.play(runs); });
  if (probe.depot().import_failed()) throw std::bad_alloc();
  return passed ? std::optional(probe.depot().counts().peak_outstanding) : std::nullopt;
}

}  // namespace zonesim

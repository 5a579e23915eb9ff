// Only how many items each cache holds matters here, so hits are taken many at a time.
#include "sim/engine/limits/probe.h"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "sim/base/random.h"
#include "sim/engine/cache/model_cache.h"
#include "sim/engine/limits/blank_items.h"

namespace zonesim {
namespace {

using uzone::internal::Front;
using uzone::internal::SlotKind;

// Follows the refill that first takes a zone to its limit, for Passed.
class LastRefill {
 public:
  explicit LastRefill(uint64_t limit) : limit_(limit) {}

  // `cache` is null for an item that was live before the trace began, and for an uncached call.
  void missed(const ModelCache* cache, uint64_t outstanding) {
    if (has_happened_) {
      if (cache == cache_) unneeded_ = 0;
    } else if (outstanding != limit_) {
      history_ = mix(history_ + outstanding + 1);
      earlier_peak_ = std::max(earlier_peak_, outstanding);
    } else {
      has_happened_ = true;
      cache_ = cache;
      unneeded_ = cache != nullptr ? limit_ - earlier_peak_ : 0;
    }
  }

  void allocated(const ModelCache& cache) {
    if (&cache == cache_) unneeded_ = std::min<uint64_t>(unneeded_, cache.front().stack.size());
  }

  Passed result(uint64_t peak, uint64_t trips) const {
    return {peak, trips, has_happened_ ? history_ : 0, unneeded_};
  }

 private:
  uint64_t limit_;
  bool has_happened_ = false;
  const ModelCache* cache_ = nullptr;
  uint64_t history_ = 1;
  uint64_t earlier_peak_ = 0;
  uint64_t unneeded_ = 0;
};

class Probe {
 public:
  Probe(const Tape& tape, const PolicySpec& policy, uint64_t limit)
      : backend_({.geometry = policy.geometry(),
                  .depot = policy.depot,
                  .recover = false,
                  .limit = limit},
                 source_),
        shape_(policy.geometry().shape),
        last_refill_(limit),
        cpus_(tape.cpus()),
        items_(std::max({tape.largest_bulk(), policy.capacity, 1U}), blank_item()) {
    for (Cpu& cpu : cpus_) cpu.cache = std::make_unique<ModelCache>(*policy.info, backend_);
  }

  bool play(std::span<const CallRun> runs) {
    for (const CallRun& run : runs) {
      Cpu& cpu = cpus_[run.cpu];
      if (run.op == CallRun::Op::pairs && cpu.settled) continue;
      cpu.settled = false;
      if (!play(cpu, run)) return false;
    }
    return true;
  }

  Passed result() const {
    return last_refill_.result(backend_.depot().counts().peak_outstanding,
                               backend_.depot().trips());
  }
  bool ran_out_of_memory() const { return backend_.depot().import_failed(); }

 private:
  struct Cpu {
    std::unique_ptr<ModelCache> cache;
    bool settled = false;  // its last calls were a pair that hit, so another would change nothing
  };

  struct Observer {
    void slot_hit() {}
    void missed() { saw_miss = true; }
    bool saw_miss = false;
  };

  bool play(Cpu& cpu, CallRun run) {
    ModelCache& cache = *cpu.cache;
    switch (run.op) {
      case CallRun::Op::allocs:
        return alloc_singly(cache, run.count);
      case CallRun::Op::pairs:
        return play_pairs(cpu, run.count);
      case CallRun::Op::alloc_bulk:
        return alloc_bulk(cache, run.count);
      case CallRun::Op::frees:
        free_singly(cache, run.count - std::exchange(not_adopted_, 0));
        break;
      case CallRun::Op::free_bulk:
        free_bulk(cache, run.count - std::exchange(not_adopted_, 0));
        break;
      case CallRun::Op::alloc_uncached:
        if (!backend_.alloc_uncached(items(run.count))) return false;
        note_miss(nullptr);
        break;
      case CallRun::Op::free_uncached:
        run.count -= std::exchange(not_adopted_, 0);
        if (run.count != 0) backend_.free_uncached(items(run.count));
        note_miss(nullptr);
        break;
      case CallRun::Op::adopt:
        while (run.count-- != 0) {
          not_adopted_ += backend_.depot().take({.out = items(1)}) ? 0 : 1;
          note_miss(nullptr);
        }
        break;
      case CallRun::Op::item:
        break;
    }
    return true;
  }

  // One single call deals with the slot. After it, the calls that would hit in the stack are made
  // as one bulk, which has the same effect.
  bool alloc_singly(ModelCache& cache, size_t count) {
    const Front& front = cache.front();
    while (count != 0) {
      if (!alloc(cache)) return false;
      if (--count == 0 || front.slot.full()) continue;
      const size_t hits = std::min({count, front.stack.size(), longest_hits().alloc});
      alloc_bulk(cache, hits);
      count -= hits;
    }
    return true;
  }

  void free_singly(ModelCache& cache, size_t count) {
    const Front& front = cache.front();
    while (count != 0) {
      free(cache);
      if (--count == 0 || front.slot.empty()) continue;
      const size_t hits = std::min(
          {count, (shape_.splits ? front.other : front.stack).room(), longest_hits().free});
      free_bulk(cache, hits);
      count -= hits;
    }
  }

  bool play_pairs(Cpu& cpu, size_t count) {
    const bool can_settle = !shape_.splits && shape_.slot != SlotKind::global;
    for (; count != 0 && !cpu.settled; --count) {
      const uint64_t misses = misses_;
      if (!alloc(*cpu.cache)) return false;
      free(*cpu.cache);
      cpu.settled = can_settle && misses_ == misses;
    }
    return true;
  }

  bool alloc(ModelCache& cache) {
    Observer observer;
    const bool served = cache.alloc(observer) != nullptr;
    if (observer.saw_miss) note_miss(&cache);
    last_refill_.allocated(cache);
    return served;
  }

  bool alloc_bulk(ModelCache& cache, size_t count) {
    Observer observer;
    const bool served = cache.alloc_bulk(items(count), observer);
    if (observer.saw_miss) note_miss(&cache);
    last_refill_.allocated(cache);
    return served;
  }

  void free(ModelCache& cache) {
    Observer observer;
    cache.free(items_[0], observer);
    if (observer.saw_miss) note_miss(&cache);
  }

  void free_bulk(ModelCache& cache, size_t count) {
    Observer observer;
    cache.free_bulk(items(count), observer);
    if (observer.saw_miss) note_miss(&cache);
  }

  void note_miss(const ModelCache* cache) {
    ++misses_;
    last_refill_.missed(cache, backend_.depot().outstanding());
  }

  uzone::internal::LongestHits longest_hits() const { return backend_.geometry().longest_hits; }
  std::span<void*> items(size_t count) { return {items_.data(), count}; }

  // Keep this order: on destruction the caches empty into the backend, and the backend into the
  // source.
  BlankItems source_;
  ModelBackend backend_;
  uzone::internal::Shape shape_;
  LastRefill last_refill_;
  std::vector<Cpu> cpus_;
  std::vector<void*> items_;  // all alike
  uint64_t misses_ = 0;
  uint32_t not_adopted_ = 0;  // for want of room: the next free leaves them out
};

}  // namespace

std::optional<Passed> probe(const Tape& tape, const PolicySpec& policy, uint64_t limit) {
  Probe probe(tape, policy, limit);
  const bool passed = tape.play([&](std::span<const CallRun> runs) { return probe.play(runs); });
  if (probe.ran_out_of_memory()) throw std::bad_alloc();
  return passed ? std::optional(probe.result()) : std::nullopt;
}

}  // namespace zonesim

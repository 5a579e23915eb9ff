// The forwarding loop on caches of each policy and slot.
#include <fmt/core.h>

#include <memory>
#include <unordered_set>

#include "sim/commands/study/one_slot/one_slot.h"
#include "sim/engine/cache/keg_source.h"
#include "sim/engine/cache/model_cache.h"
#include "sim/scenario/policy_spec.h"

namespace zonesim::one_slot {
namespace {

using namespace forwarding;
using uzone::internal::Shape;
using uzone::internal::SlotKind;

class PolicyZone {
 public:
  PolicyZone(size_t item_bytes, size_t policy, size_t slot, Arena& arena)
      : policy_(
            parse_policy(fmt::format("{}:slot={}", kPolicies[policy], kSlots[slot]), kCapacity)),
        source_(item_bytes, kAlign, {.map = Arena::take, .context = &arena}),
        backend_(
            {.geometry = policy_.geometry(), .depot = policy_.depot, .recover = policy_.recover},
            source_) {}

  Shape shape() const { return backend_.geometry().shape; }
  ModelCache* new_cache() {
    return caches_.emplace_back(std::make_unique<ModelCache>(*policy_.info, backend_)).get();
  }

 private:
  PolicySpec policy_;
  KegSource source_;
  ModelBackend backend_;
  std::vector<std::unique_ptr<ModelCache>> caches_;
};

struct Zones {
  Zones(const SlotTrial& run, Arena& arena)
      : mbufs(kMbufBytes, run.policy, kNoSlot, arena),
        clusters(kClusterBytes, run.policy, kNoSlot, arena),
        items(kItemBytes, run.policy, run.slot, arena) {}

  template <class ThreadPorts>
  std::vector<ThreadPorts> new_ports(size_t lanes) {
    std::vector<ThreadPorts> ports;
    ports.reserve(lanes);
    while (ports.size() < lanes) {
      ports.push_back({{mbufs.new_cache()}, {clusters.new_cache()}, {items.new_cache()}});
    }
    return ports;
  }

  PolicyZone mbufs;
  PolicyZone clusters;
  PolicyZone items;
};

template <Shape kShape>
struct TimedPort {
  [[gnu::always_inline]] void* alloc() { return cache->alloc<kShape>(); }
  [[gnu::always_inline]] void free(void* item) { cache->free<kShape>(item); }

  ModelCache* cache;
};

// Counts allocations. It also serves as its cache's observer, to count slot hits.
struct CountingPort {
  void* alloc() {
    void* const item = cache->alloc(*this);
    ++allocations;
    seen.insert(item);
    return item;
  }
  void free(void* item) { cache->free(item); }
  void slot_hit() { ++slot_hits; }
  void missed() {}

  ModelCache* cache;
  uint64_t allocations = 0;
  uint64_t slot_hits = 0;
  std::unordered_set<void*> seen = {};
};

template <SlotKind kSlot, bool kSplits>
double sample_shape(const SlotTrial& run, Zones& zones, Sessions& sessions) {
  using ThreadPorts =
      Ports<TimedPort<Shape{SlotKind::none, kSplits}>, TimedPort<Shape{kSlot, kSplits}>>;
  std::vector<ThreadPorts> ports = zones.new_ports<ThreadPorts>(run.cores.size());
  const LaneWork work = forwarding_work<Calls::single>(std::span(ports), sessions, run.frames, 1);
  return sample_lanes(run.cores, work) / run.frames.size();
}

template <SlotKind kSlot>
double sample_slot(const SlotTrial& run, Zones& zones, Sessions& sessions) {
  return zones.items.shape().splits ? sample_shape<kSlot, true>(run, zones, sessions)
                                    : sample_shape<kSlot, false>(run, zones, sessions);
}

}  // namespace

Counts count(const SlotTrial& run, Sessions& sessions) {
  using ThreadPorts = Ports<CountingPort>;
  Arena arena(kArenaBytes);
  Zones zones(run, arena);
  std::vector<ThreadPorts> ports = zones.new_ports<ThreadPorts>(run.cores.size());
  run_lanes(run.cores, kCountedLaps,
            forwarding_work<Calls::single>(std::span(ports), sessions, run.frames, 1));

  Counts counts;
  const double packets = kCountedLaps * run.frames.size() * ports.size();
  ThreadPorts all{};
  for (ThreadPorts& lane : ports) {
    for (const auto zone : {&ThreadPorts::mbufs, &ThreadPorts::clusters, &ThreadPorts::items}) {
      counts.allocations += (lane.*zone).allocations / packets;
      counts.avoided += (lane.*zone).slot_hits / packets;
      (all.*zone).seen.merge((lane.*zone).seen);
    }
  }
  counts.items = all.items.seen.size();
  counts.mbufs = all.mbufs.seen.size();
  counts.clusters = all.clusters.seen.size();
  return counts;
}

double sample(const SlotTrial& run, Sessions& sessions, Arena& arena) {
  Zones zones(run, arena);
  switch (zones.items.shape().slot) {
    case SlotKind::none:
      return sample_slot<SlotKind::none>(run, zones, sessions);
    case SlotKind::cpu:
      return sample_slot<SlotKind::cpu>(run, zones, sessions);
    case SlotKind::global:
      return sample_slot<SlotKind::global>(run, zones, sessions);
  }
  __builtin_unreachable();
}

}  // namespace zonesim::one_slot

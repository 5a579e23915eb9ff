// Binds the replayer to the library, once for each shape of cache and once for Zone.
#include "sim/engine/timed/subjects.h"

#include <uzone/zone/depot/keg_source.h>
#include <uzone/zone/zone.h>

#include <cstring>
#include <deque>
#include <memory>

#include "sim/engine/timed/replayer.h"
#include "sim/engine/timed/sampling.h"

namespace zonesim {
namespace {

using uzone::internal::Backend;
using uzone::internal::KegSource;
using uzone::internal::OwnedCache;
using uzone::internal::Shape;
using uzone::internal::SlotKind;

// A sample is this many times as long as the untimed laps before it, unless one lap is longer.
constexpr int kSamplePerWarmUp = 10;

template <Shape kShape>
struct CacheCalls {
  [[gnu::always_inline]] void* alloc() { return cache->alloc<kShape>(); }
  [[gnu::always_inline]] void free(void* item) { cache->free<kShape>(item); }
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> items) {
    return cache->alloc_bulk<kShape>(items);
  }
  [[gnu::always_inline]] void free_bulk(std::span<void*> items) { cache->free_bulk<kShape>(items); }

  OwnedCache* cache;
};

struct ZoneCalls {
  [[gnu::always_inline]] void* alloc() { return zone->alloc(); }
  [[gnu::always_inline]] void free(void* item) { zone->free(item); }
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> items) { return zone->alloc_bulk(items); }
  [[gnu::always_inline]] void free_bulk(std::span<void*> items) { zone->free_bulk(items); }

  uzone::Zone* zone;
};

// Zeroes by the same code in every row, so that rows differ in the allocator alone.
template <class Calls>
struct Port : Calls {
  [[gnu::always_inline]] void* alloc() {
    void* const item = Calls::alloc();
    if (zeroed_bytes != 0 && item != nullptr) std::memset(item, 0, zeroed_bytes);
    return item;
  }

  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> items) {
    if (!Calls::alloc_bulk(items)) return false;
    if (zeroed_bytes == 0) return true;
    for (void* item : items) std::memset(item, 0, zeroed_bytes);
    return true;
  }

  size_t zeroed_bytes;
};

// calls_for(zone) gives one more thread its way into that zone.
template <class CallsFor>
double sample(const Experiment& experiment, const CallsFor& calls_for) {
  using ThreadPort = Port<decltype(calls_for(0))>;
  std::vector<ThreadPort> ports;
  for (size_t thread = 0; thread < experiment.cores.size(); ++thread) {
    for (size_t zone = 0; zone < experiment.zones.size(); ++zone) {
      const TimedZone& spec = experiment.zones[zone];
      ports.push_back({calls_for(zone), spec.zeroed ? spec.size : 0});
    }
  }

  Replayer<ThreadPort> replayer(experiment.window, experiment.cores, ports);
  const RunLaps run = [&](uint64_t laps) { return replayer.run_laps(laps); };
  replayer.set_up();
  sample_laps(run, experiment.least_sample / kSamplePerWarmUp);
  const double lap_ns = sample_laps(run, experiment.least_sample);
  replayer.tear_down();
  return lap_ns;
}

struct PolicyZone {
  PolicyZone(const TimedZone& zone, const uzone::internal::BackendOptions& options)
      : source(zone.size, zone.align), backend(options, source) {}

  KegSource source;
  Backend backend;
  std::vector<std::unique_ptr<OwnedCache>> caches;
};

template <SlotKind kSlot>
double sample_with_slot(const Experiment& experiment, const PolicySpec& policy) {
  const uzone::internal::BackendOptions options = {
      .geometry = policy.geometry(), .depot = policy.depot, .recover = policy.recover};
  std::deque<PolicyZone> zones;
  for (const TimedZone& zone : experiment.zones) zones.emplace_back(zone, options);
  const auto new_cache = [&](size_t zone) {
    return zones[zone].caches.emplace_back(policy.info->make_cache(zones[zone].backend)).get();
  };

  if (options.geometry.shape.caps_hits) {
    return sample(experiment, [&](size_t zone) {
      return CacheCalls<Shape{kSlot, false, true}>{new_cache(zone)};
    });
  }
  if (options.geometry.shape.splits) {
    return sample(experiment,
                  [&](size_t zone) { return CacheCalls<Shape{kSlot, true}>{new_cache(zone)}; });
  }
  return sample(experiment,
                [&](size_t zone) { return CacheCalls<Shape{kSlot, false}>{new_cache(zone)}; });
}

}  // namespace

double sample_cache(const Experiment& experiment, const PolicySpec& policy) {
  switch (policy.slot) {
    case SlotKind::none:
      return sample_with_slot<SlotKind::none>(experiment, policy);
    case SlotKind::cpu:
      return sample_with_slot<SlotKind::cpu>(experiment, policy);
    case SlotKind::global:
      return sample_with_slot<SlotKind::global>(experiment, policy);
  }
  __builtin_unreachable();
}

double sample_zone(const Experiment& experiment, uint32_t capacity) {
  std::deque<uzone::Zone> zones;
  for (const TimedZone& zone : experiment.zones) {
    zones.emplace_back(uzone::ZoneOptions{
        .name = "timed", .size = zone.size, .align = zone.align, .cache_capacity = capacity});
  }
  return sample(experiment, [&](size_t zone) { return ZoneCalls{&zones[zone]}; });
}

}  // namespace zonesim

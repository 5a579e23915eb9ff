// Times the policies whose hits differ from Cache's, on the simulator's own caches.

#include <algorithm>
#include <deque>
#include <memory>

#include "sim/engine/cache/keg_source.h"
#include "sim/engine/cache/model_cache.h"
#include "sim/engine/timed/touching_port.h"

namespace zonesim {
namespace {

using uzone::internal::Shape;
using uzone::internal::SlotKind;

template <Shape kShape>
struct ModelCalls {
  [[gnu::always_inline]] void* alloc() { return cache->alloc<kShape>(); }
  [[gnu::always_inline]] void free(void* item) { cache->free<kShape>(item); }
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> items) {
    return cache->alloc_bulk<kShape>(items);
  }
  [[gnu::always_inline]] void free_bulk(std::span<void*> items) { cache->free_bulk<kShape>(items); }

  ModelCache* cache;
};

struct ModelZone {
  ModelZone(const TimedZone& zone, const PolicySpec& policy, Arena& arena)
      : source(zone.size, zone.align, {.map = Arena::take, .context = &arena}),
        backend({.geometry = policy.geometry(), .depot = policy.depot, .recover = policy.recover},
                source) {
    if (!backend.depot().preallocate(zone.preallocated)) throw std::bad_alloc();
  }

  KegSource source;
  ModelBackend backend;
};

template <Shape kShape>
double replay_as(const Experiment& experiment, std::span<const std::unique_ptr<ModelCache>> caches,
                 size_t round) {
  std::vector<ModelCalls<kShape>> calls;
  calls.reserve(caches.size());
  for (const auto& cache : caches) calls.push_back({cache.get()});
  return replay_touching(experiment, calls, round);
}

}  // namespace

double sample_model(const Experiment& experiment, std::span<const PolicySpec> policies,
                    Arena& arena, size_t round) {
  std::deque<ModelZone> zones;
  for (const TimedZone& zone : experiment.zones)
    zones.emplace_back(zone, policies[zones.size()], arena);
  std::vector<std::unique_ptr<ModelCache>> caches(experiment.cores.size() * zones.size());
  for (size_t port = 0; port < caches.size(); ++port) {
    const size_t zone = port % zones.size();
    caches[port] = std::make_unique<ModelCache>(*policies[zone].info, zones[zone].backend);
  }

  // Compile the hit path for the caches' shape if they all have the same one, and else look it up
  // on each call. As in Cache, a hit tries the slot even if it is closed.
  const auto all_have = [&](bool Shape::* trait) {
    return std::ranges::all_of(caches, [&](const auto& cache) {
      return cache->shape().*trait && cache->shape().slot != SlotKind::global;
    });
  };
  if (all_have(&Shape::splits))
    return replay_as<Shape{SlotKind::cpu, true, false}>(experiment, caches, round);
  if (all_have(&Shape::caps_hits))
    return replay_as<Shape{SlotKind::cpu, false, true}>(experiment, caches, round);
  return replay_as<kAnyShape>(experiment, caches, round);
}

}  // namespace zonesim

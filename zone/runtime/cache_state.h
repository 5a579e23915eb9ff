// All of a Cache that is out of line.
#pragma once

#include <uzone/zone/cache/miss.h>
#include <uzone/zone/cache/policies/adaptive.h>
#include <uzone/zone/runtime/zone_state.h>

#include <span>

namespace uzone::internal {

class alignas(64) CacheState {
 public:
  // If the zone works on every call, `inline_front` stays closed and a front in here is used.
  CacheState(ZoneState& zone, Front& inline_front)
      : zone_(zone),
        cache_{.backend = zone.backend(),
               .front = zone.works_on_every_call() ? own_ : inline_front} {
    zone_.attach(cache_.front);
  }
  ~CacheState() {
    flush();
    zone_.detach(cache_.front);
  }

  bool alloc(std::span<void*> out, const AllocOptions& call) {
    return zone_.alloc_via(cache_, out, call);
  }
  void free(std::span<void* const> items, void* arg) { zone_.free_via(cache_, items, arg); }
  void flush() { Miss(cache_.backend, cache_.front).close(); }

 private:
  struct Owned {
    bool alloc(std::span<void*> out) { return Miss(backend, front).alloc_owned(policy, out); }
    void free(std::span<void* const> items) { Miss(backend, front).free_owned(policy, items); }

    Backend& backend;
    Front& front;
    Adaptive policy = {};
  };

  ZoneState& zone_;
  Front own_;
  Owned cache_;
};

}  // namespace uzone::internal

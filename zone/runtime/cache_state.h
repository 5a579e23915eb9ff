// All of a Cache that is out of line.
#pragma once

#include <uzone/zone/cache/any_policy.h>
#include <uzone/zone/cache/miss.h>
#include <uzone/zone/runtime/zone_state.h>

#include <memory>
#include <span>

namespace uzone::internal {

class alignas(64) CacheState {
 public:
  // If the zone works on every call, `inline_front` stays closed and a front in here is used.
  CacheState(ZoneState& zone, Front& inline_front)
      : zone_(zone),
        cache_{.backend = zone.backend(),
               .front = zone.works_on_every_call() ? own_ : inline_front,
               .policy = zone.policy().make_policy()} {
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
  void flush() { cache_.flush(); }

 private:
  struct Owned {
    bool alloc(std::span<void*> out) { return policy->alloc_owned(backend, front, out); }
    void free(std::span<void* const> items) { policy->free_owned(backend, front, items); }
    void flush() { Miss(backend, front).close(); }

    Backend& backend;
    Front& front;
    std::unique_ptr<AnyPolicy> policy;
  };

  ZoneState& zone_;
  Front own_;
  Owned cache_;
};

}  // namespace uzone::internal

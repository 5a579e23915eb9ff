// The out-of-line half of a Cache: its misses, its flushes and its loans to bursts.
#pragma once

#include <uzone/zone/cache/any_policy.h>
#include <uzone/zone/lender.h>
#include <uzone/zone/runtime/zone_state.h>

#include <memory>
#include <span>

namespace uzone::internal {

class alignas(128) CacheState final : public Lender {
 public:
  // `inlined` is the state that Cache's inlined hits use. While the zone is recorded, or if it has
  // work to do on every call, `inlined` is kept closed so that every call comes here, and own_
  // holds the real state.
  CacheState(ZoneState& zone, uzone_internal_hits& inlined);
  ~CacheState();

  bool alloc(std::span<void*> out, const AllocOptions& call) override;
  void free(std::span<void* const> items, void* arg) override;
  void flush();

  void do_lend(uzone_internal_loan& loan) noexcept override;
  void do_repaid(uzone_internal_hits&) noexcept override { flush_if_recalled(); }
  void count_bursts(int change) noexcept override;

 private:
  // Adapts the cache to the interface that ZoneState::alloc_via expects.
  struct Owned {
    bool alloc(std::span<void*> out);
    void free(std::span<void* const> items);
    bool hit_alloc(std::span<void*> out);
    bool hit_free(std::span<void* const> items);
    void flush();
    // Looked up each time, since the thread may have moved to another CPU.
    size_t shard() const { return topology.group_here(); }
    // Brings `front` up to date with the inlined hits, and empties it if another thread has asked
    // for its items by raising the gate.
    void enter();

    Backend& backend;
    const Topology& topology;
    uzone_internal_hits* hits;
    std::unique_ptr<AnyPolicy> policy;
    Front front = {};
  };

  void flush_if_recalled();
  // Moves the state between inlined_ and own_ when a recording has started or stopped. Call it
  // after anything that may lower the gate, because a raised gate is the only sign that a recording
  // has started.
  void follow_recording();
  bool is_lent() const { return (cache_.hits->top & UZONE_TOP_MARKS) != 0; }

  ZoneState& zone_;
  uzone_internal_hits& inlined_;
  Owned cache_;
  uzone_internal_hits own_ = kNoHits;
  int bursts_ = 0;  // that are open, in the checked build
};

}  // namespace uzone::internal

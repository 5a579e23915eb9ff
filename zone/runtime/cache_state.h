// All of a Cache that is out of line.
#pragma once

#include <uzone/zone/cache/any_policy.h>
#include <uzone/zone/lender.h>
#include <uzone/zone/runtime/zone_state.h>

#include <memory>
#include <span>

namespace uzone::internal {

class alignas(128) CacheState final : public Lender {
 public:
  // While the zone is recorded, or if it works on every call, `inlined` stays closed and a twin in
  // here is used.
  CacheState(ZoneState& zone, uzone_internal_hits& inlined);
  ~CacheState();

  bool alloc(std::span<void*> out, const AllocOptions& call) override;
  void free(std::span<void* const> items, void* arg) override;
  void flush();

  void do_lend(uzone_internal_loan& loan) noexcept override;
  void do_repaid(uzone_internal_hits&) noexcept override { flush_if_recalled(); }
  void count_bursts(int change) noexcept override;

 private:
  // The cache as ZoneState::alloc_via wants it.
  struct Owned {
    bool alloc(std::span<void*> out);
    void free(std::span<void* const> items);
    bool hit_alloc(std::span<void*> out);
    bool hit_free(std::span<void* const> items);
    void flush();
    // The thread may have moved since the last miss.
    size_t shard() const { return topology.group_here(); }
    // Brings `front` up to date, and empties it if its items were asked for.
    void enter();

    Backend& backend;
    const Topology& topology;
    uzone_internal_hits* hits;
    std::unique_ptr<AnyPolicy> policy;
    Front front = {};
  };

  void flush_if_recalled();
  // Comes after whatever may have lowered the gate, since a recording starts by raising it.
  void follow_recording();
  bool is_lent() const { return (cache_.hits->top & UZONE_TOP_MARKS) != 0; }

  ZoneState& zone_;
  uzone_internal_hits& inlined_;
  Owned cache_;
  uzone_internal_hits own_ = kNoHits;
  int bursts_ = 0;  // that are open, in the checked build
};

}  // namespace uzone::internal

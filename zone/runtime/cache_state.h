// The out-of-line half of a Cache: its misses, its flushes and its loans to bursts.
#pragma once

#include <uzone/zone/cache/private_caches.h>
#include <uzone/zone/lender.h>
#include <uzone/zone/runtime/zone_state.h>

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
  void flush() { cache_.flush(); }

  void do_lend(uzone_internal_loan& loan) noexcept override;
  void count_bursts(int change) noexcept override { bursts_ += change; }

 private:
  // Moves the state between inlined_ and own_ when a recording has started or stopped. Call it
  // after each miss: a recording starts with a recall, which the miss may have ended.
  void follow_recording();

  ZoneState& zone_;
  uzone_internal_hits& inlined_;
  uzone_internal_hits own_ = kNoHits;
  PrivateCache cache_;
  int bursts_ = 0;  // that are open, in the checked build
};

}  // namespace uzone::internal

#include <uzone/zone/runtime/cache_state.h>

#include <uzone/zone/cache/miss.h>

#include <atomic>

namespace uzone::internal {

CacheState::CacheState(ZoneState& zone, uzone_internal_hits& inlined)
    : zone_(zone),
      inlined_(inlined),
      cache_{.backend = zone.backend(),
             .hits = zone.works_on_every_call() ? own_ : inlined,
             .policy = zone.policy().make_policy()} {
  inlined = kNoHits;
  // So that a burst's end comes out of line too.
  if (zone.works_on_every_call()) inlined.gate = UZONE_GATE_RECALLED;
  zone_.attach(cache_.hits);
}

CacheState::~CacheState() {
  if (bursts_ != 0) zone_.checks()->stop("a Cache was destroyed before one of its Bursts", this);
  flush();
  zone_.detach(cache_.hits);
}

// While a burst has the cache, other calls on it go to the zone.

bool CacheState::alloc(std::span<void*> out, const AllocOptions& call) {
  return is_lent() ? zone_.alloc(out, call) : zone_.alloc_via(cache_, out, call);
}

void CacheState::free(std::span<void* const> items, void* arg) {
  if (is_lent()) return zone_.free(items, arg);
  zone_.free_via(cache_, items, arg);
}

void CacheState::flush() {
  if (is_lent()) return std::atomic_ref(cache_.hits.gate).store(UZONE_GATE_RECALLED);
  cache_.flush();
}

void CacheState::do_lend(uzone_internal_loan& loan) noexcept {
  uzone_internal_hold_nothing(&loan);
  if (is_lent()) return;
  flush_if_recalled();
  if (zone_.works_on_every_call()) {
    loan.home = &inlined_;
  } else {
    uzone_internal_borrow_owned(&loan, &inlined_);
  }
}

void CacheState::flush_if_recalled() {
  if (std::atomic_ref(cache_.hits.gate).load(std::memory_order_relaxed) != UZONE_GATE_OPEN)
    cache_.flush();
}

void CacheState::count_bursts(int change) noexcept { bursts_ += change; }

void CacheState::Owned::enter() {
  front.read_from(hits, hits.top);
  const std::atomic_ref gate(hits.gate);
  if (gate.load(std::memory_order_relaxed) == UZONE_GATE_OPEN) [[likely]] {
    return;
  }
  // The exchange shows this thread whatever the one that raised the gate had done to the zone.
  gate.exchange(UZONE_GATE_OPEN);
  Miss(backend, front).close();
}

bool CacheState::Owned::alloc(std::span<void*> out) {
  if (hits.bottom == 0 && backend.is_exhausted()) return false;
  enter();
  const bool served = policy->alloc_owned(backend, front, out);
  front.write_to(hits);
  return served;
}

void CacheState::Owned::free(std::span<void* const> items) {
  enter();
  policy->free_owned(backend, front, items);
  front.write_to(hits);
}

void CacheState::Owned::flush() {
  enter();
  Miss(backend, front).close();
  front.write_to(hits);
}

}  // namespace uzone::internal

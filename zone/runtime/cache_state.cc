#include <uzone/zone/runtime/cache_state.h>

#include <uzone/zone/cache/miss.h>

#include <atomic>

namespace uzone::internal {

CacheState::CacheState(ZoneState& zone, uzone_internal_hits& inlined)
    : zone_(zone),
      inlined_(inlined),
      cache_{.backend = zone.backend(),
             .topology = machine_topology(),
             .hits = zone.works_on_every_call() ? &own_ : &inlined,
             .policy = zone.policy().make_policy()} {
  inlined = kNoHits;
  // Raise the gate for good, so that the end of a burst calls out of line too.
  if (zone.works_on_every_call()) inlined.gate = UZONE_GATE_RECALLED;
  zone_.attach(*cache_.hits);
}

CacheState::~CacheState() {
  if (bursts_ != 0) zone_.checks()->stop("a Cache was destroyed before one of its Bursts", this);
  flush();
  zone_.detach(*cache_.hits);
}

// While a burst has the cache, other calls on it go to the zone.

bool CacheState::alloc(std::span<void*> out, const AllocOptions& call) {
  if (is_lent()) return zone_.alloc(out, call);
  const bool served = zone_.alloc_via(cache_, out, call);
  follow_recording();
  return served;
}

void CacheState::free(std::span<void* const> items, void* arg) {
  if (is_lent()) return zone_.free(items, arg);
  zone_.free_via(cache_, items, arg);
  follow_recording();
}

void CacheState::flush() {
  if (is_lent()) return std::atomic_ref(cache_.hits->gate).store(UZONE_GATE_RECALLED);
  cache_.flush();
  follow_recording();
}

void CacheState::do_lend(uzone_internal_loan& loan) noexcept {
  uzone_internal_hold_nothing(&loan);
  if (is_lent()) return;
  flush_if_recalled();
  if (zone_.works_on_every_call()) {
    loan.home = &inlined_;
  } else if (cache_.hits == &inlined_) {
    uzone_internal_borrow_owned(&loan, &inlined_);
  }
}

void CacheState::flush_if_recalled() {
  if (uzone_internal_gate(cache_.hits) != UZONE_GATE_OPEN) cache_.flush();
  follow_recording();
}

void CacheState::follow_recording() {
  uzone_internal_hits& hits = zone_.works_on_every_call() || zone_.is_recorded() ? own_ : inlined_;
  // Do not move the state while a burst is open. A burst borrows `inlined_` even when that is
  // closed, so test it too.
  if (&hits == cache_.hits || is_lent() || (inlined_.top & UZONE_TOP_MARKS) != 0) [[likely]] {
    return;
  }
  zone_.move(*cache_.hits, hits);
  cache_.hits = &hits;
}

void CacheState::count_bursts(int change) noexcept { bursts_ += change; }

void CacheState::Owned::enter() {
  front.read_from(*hits, hits->top);
  front.shard = shard();
  if (uzone_internal_gate(hits) == UZONE_GATE_OPEN) [[likely]] {
    return;
  }
  // An exchange, not a store: it makes visible here all that the thread which raised the gate had
  // done to the zone.
  std::atomic_ref(hits->gate).exchange(UZONE_GATE_OPEN);
  Miss(backend, front).close();
}

bool CacheState::Owned::hit_alloc(std::span<void*> out) {
  return out.size() == 1 ? uzone_internal_pop(hits, out.data())
                         : uzone_internal_pop_bulk(hits, out.data(), out.size());
}

bool CacheState::Owned::hit_free(std::span<void* const> items) {
  return items.size() == 1 ? uzone_internal_push(hits, items[0])
                           : uzone_internal_push_bulk(hits, items.data(), items.size());
}

bool CacheState::Owned::alloc(std::span<void*> out) {
  if (hits->bottom == 0 && backend.is_exhausted()) return false;
  enter();
  const bool served = policy->alloc_owned(backend, front, out);
  front.write_to(*hits);
  return served;
}

void CacheState::Owned::free(std::span<void* const> items) {
  enter();
  policy->free_owned(backend, front, items);
  front.write_to(*hits);
}

void CacheState::Owned::flush() {
  enter();
  Miss(backend, front).close();
  front.write_to(*hits);
}

}  // namespace uzone::internal

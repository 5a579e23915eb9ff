// Trimming, purging and faulting in: a keg's slow work, done on each slab in turn. System calls are
// made without the keg's lock.
#include <uzone/slab/keg.h>

#include <array>
#include <utility>

namespace uzone::internal {

Slab* Keg::start_round(Lists lists) {
  const std::lock_guard lock(mutex_);
  Slab* first = nullptr;
  for_each_slab(lists, [&](Slab& slab) { slab.next_in_round = std::exchange(first, &slab); });
  return first;
}

void Keg::trim() {
  const UserPages& user = options_.user_pages;
  if (options_.never_free || (user.map != nullptr && user.unmap == nullptr)) return;
  const std::lock_guard round(round_mutex_);
  for (Slab* slab = start_round({&Domain::empty}); slab != nullptr;)
    trim_slab(std::exchange(slab, slab->next_in_round));
  UZONE_ASSERT(adds_up());
}

void Keg::trim_slab(Slab* slab) {
  UZONE_ASSERT(round_mutex_.is_held());
  const std::lock_guard user_lock(user_mutex_);
  std::unique_lock lock(mutex_);
  if (slab->free_items != slab->items) return;
  forget(slab);
  is_in_transit_ = true;
  lock.unlock();
  destroy(slab);
  lock.lock();
  is_in_transit_ = false;
}

void Keg::purge(bool gently) {
  if (options_.never_free || options_.user_pages.map != nullptr) return;
  const std::lock_guard round(round_mutex_);
  for (Slab* slab = start_round({&Domain::partial}); slab != nullptr; slab = slab->next_in_round)
    purge_slab(*slab, gently);
}

void Keg::set_withheld(Slab& slab, bool withheld) {
  list_of(slab).remove(&slab);
  is_in_transit_ = slab.withheld = withheld;
  list_of(slab).push(&slab);
}

// A run of free items stays free without the lock, because nobody takes from a withheld slab.
void Keg::purge_slab(Slab& slab, bool gently) {
  UZONE_ASSERT(round_mutex_.is_held());
  std::unique_lock lock(mutex_);
  if (gently && (!slab.may_purge || slab.free_items < slab.items / 2)) return;
  slab.may_purge = false;
  set_withheld(slab, true);
  bool purged = false;
  for (size_t next = 0; next < slab.items;) {
    std::array<std::span<char>, 64> runs;
    size_t found = 0;
    for (; next < slab.items && found < runs.size(); ++next) {
      if (!slab.is_free(next)) continue;
      char* const begin = item_at(slab, next);
      while (next + 1 < slab.items && slab.is_free(next + 1)) ++next;
      runs[found++] = {begin, item_at(slab, next) + layout_.size};
    }
    lock.unlock();
    for (const std::span<char> run : std::span(runs).first(found))
      purged |= purge_pages(run.data(), run.size());
    lock.lock();
  }
  set_withheld(slab, false);
  lock.unlock();
  // Turn huge pages off for this slab, or the kernel would fill the holes again to make one.
  if (purged && slab.bytes >= kHugePage) advise_huge_pages(slab.base, slab.bytes, false);
}

void Keg::fault_in(size_t domain) {
  const std::lock_guard round(round_mutex_);
  for (Slab* slab = start_round({&Domain::partial, &Domain::empty, &Domain::full}); slab != nullptr;
       slab = slab->next_in_round) {
    if (slab->domain == domain) fault_in_pages(slab->base, slab->bytes);
  }
}

// The fork does not wait for the rounds of other threads, which end where they stand. An import is
// waited for by its zone.
void Keg::at_fork(const Fork& fork) {
  const bool is_child = fork.step == Fork::Step::child;
  if (is_child && fork.outer(round_mutex_)) {
    for (Domain& domain : domains_) {
      if (Slab* slab = domain.withheld.front()) set_withheld(*slab, false);
    }
    is_in_transit_ = false;
  }
  if (is_child) fork.outer(user_mutex_);
  fork.leaf(mutex_);
}

}  // namespace uzone::internal

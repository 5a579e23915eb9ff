#include <uzone/zone/runtime/registry.h>

#include <pthread.h>
#include <uzone/percpu/backoff.h>
#include <uzone/zone/runtime/fork_gate.h>
#include <uzone/zone/runtime/zone_state.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <vector>

namespace uzone::internal::registry {
namespace {

struct Entry {
  ZoneState* zone;
  size_t visitors = 0;
  bool leaving = false;
};
using Entries = std::list<Entry>;

// No other lock is taken under `mutex`, so a callback may create a zone whatever locks it holds.
struct Zones {
  std::mutex switching;  // held to start or stop recording; taken before `mutex`
  std::mutex mutex;
  Entries oldest_first;
};

// Never destroyed: a zone with static storage may outlive any destructor of ours.
Zones& zones() {
  static Zones* const all = [] {
    auto* made = new Zones;
    // Register the recorder's handlers first, so that a fork takes its locks last.
    // ForkGate::close() waits for RCU callbacks, and those may need the recorder.
    trace::register_fork_handlers();
    pthread_atfork(
        [] {
          ForkGate::close();
          zones().switching.lock();
          zones().mutex.lock();
        },
        [] {
          zones().mutex.unlock();
          zones().switching.unlock();
          ForkGate::reopen_in_parent();
        },
        [] {
          for (Entry& entry : zones().oldest_first) entry.visitors = 0;
          zones().mutex.unlock();
          zones().switching.unlock();
          ForkGate::reopen_in_child();
        });
    return made;
  }();
  return *all;
}

// Keeps an entry in the list while the mutex is let go.
class Visit {
 public:
  Visit(Entry& entry, std::unique_lock<std::mutex>& lock) : entry_(entry), lock_(lock) {
    ++entry_.visitors;
    lock_.unlock();
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    lock_.lock();
    // If a callback forked, the child has already reset the count to 0.
    if (entry_.visitors != 0) --entry_.visitors;
  }

 private:
  Entry& entry_;
  std::unique_lock<std::mutex>& lock_;
};

template <class Work>
void visit_oldest_first(Work work) {
  std::unique_lock lock(zones().mutex);
  for (Entry& entry : zones().oldest_first) {
    if (entry.leaving) continue;
    const Visit visit(entry, lock);
    work(*entry.zone);
  }
}

}  // namespace

void add(ZoneState* zone) {
  const std::lock_guard lock(zones().mutex);
  zones().oldest_first.push_back({zone});
}

void remove(ZoneState* zone) {
  std::unique_lock lock(zones().mutex);
  const auto entry = std::ranges::find(zones().oldest_first, zone, &Entry::zone);
  entry->leaving = true;
  for (Backoff backoff; entry->visitors != 0; lock.lock()) {
    lock.unlock();
    backoff.wait();
  }
  zones().oldest_first.erase(entry);
}

std::vector<ZoneStats> all_stats() {
  std::vector<ZoneStats> stats;
  visit_oldest_first([&](ZoneState& zone) { stats.push_back(zone.stats()); });
  return stats;
}

void switch_recording(const std::function<void()>& change) {
  const std::lock_guard lock(zones().switching);
  change();
  visit_oldest_first([](ZoneState& zone) { zone.follow_recording(true); });
}

// Newest first, because a zone's fini frees into zones that were made before it.
void reclaim_all(Reclaim how) noexcept {
  std::unique_lock lock(zones().mutex);
  Entries& all = zones().oldest_first;
  for (auto entry = all.end(); entry != all.begin();) {
    if ((--entry)->leaving) continue;
    const Visit visit(*entry, lock);
    entry->zone->reclaim(how);
  }
}

}  // namespace uzone::internal::registry

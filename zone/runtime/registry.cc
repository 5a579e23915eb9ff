#include <uzone/zone/runtime/registry.h>

#include <pthread.h>
#include <uzone/zone/runtime/zone_state.h>

#include <mutex>
#include <vector>

namespace uzone::internal::registry {
namespace {

struct Zones {
  std::mutex mutex;
  std::vector<ZoneState*> oldest_first;
};

// Never destroyed: a zone with static storage may outlive any destructor of ours.
Zones& zones() {
  static Zones* const all = [] {
    auto* made = new Zones;
    const auto unlock = [] { zones().mutex.unlock(); };
    pthread_atfork([] { zones().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *all;
}

}  // namespace

void add(ZoneState* zone) {
  const std::lock_guard lock(zones().mutex);
  zones().oldest_first.push_back(zone);
}

void remove(ZoneState* zone) {
  const std::lock_guard lock(zones().mutex);
  std::erase(zones().oldest_first, zone);
}

std::vector<ZoneStats> all_stats() {
  const std::lock_guard lock(zones().mutex);
  std::vector<ZoneStats> stats;
  for (const ZoneState* zone : zones().oldest_first) stats.push_back(zone->stats());
  return stats;
}

// Newest first, because a zone's fini frees into zones that were made before it.
void reclaim_all(Reclaim how) noexcept {
  const std::lock_guard lock(zones().mutex);
  const std::vector<ZoneState*>& all = zones().oldest_first;
  for (auto zone = all.rbegin(); zone != all.rend(); ++zone) (*zone)->reclaim(how);
}

}  // namespace uzone::internal::registry

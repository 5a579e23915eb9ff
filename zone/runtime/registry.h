// The list of every zone in the process.
#pragma once

#include <uzone/percpu/fork.h>
#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>

#include <functional>
#include <list>
#include <vector>

namespace uzone::internal::registry {

struct Entry {
  ZoneState* zone;
  size_t visitors = 0;
  bool leaving = false;
};
using Place = std::list<Entry>::iterator;

// Makes what all zones share, where a fork cannot cut that short. Call it before making a zone.
void prepare();
Place add(ZoneState* zone);
// Waits until no thread that is walking the list is still using this zone.
void remove(Place place);
// Starts a thread that runs `work`, and keeps the zone until it has. False if none can be started.
bool visit_in_new_thread(Place place, void (*work)(ZoneState& zone));

bool has_zones();
// In order of creation.
std::vector<ZoneStats> all_stats();
void reclaim_all(Reclaim how) noexcept;
// Runs `change`, which starts or stops the recording, and then tells every zone. Only one caller
// runs at a time, and a fork waits for it.
void switch_recording(const std::function<void()>& change);

void at_fork(const Fork& fork);

}  // namespace uzone::internal::registry

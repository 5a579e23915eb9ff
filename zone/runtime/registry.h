// The list of every zone in the process.
#pragma once

#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>

#include <functional>
#include <vector>

namespace uzone::internal::registry {

void add(ZoneState* zone);
// Waits for whoever has come to this zone in going through the list.
void remove(ZoneState* zone);

// In order of creation.
std::vector<ZoneStats> all_stats();
void reclaim_all(Reclaim how) noexcept;
// Runs `change`, which starts or stops the recording, and makes every zone follow. Callers take
// turns, and a fork waits.
void switch_recording(const std::function<void()>& change);

}  // namespace uzone::internal::registry

// The list of every zone in the process.
#pragma once

#include <uzone/zone/options.h>
#include <uzone/zone/stats.h>

#include <functional>
#include <vector>

namespace uzone::internal::registry {

void add(ZoneState* zone);
// Waits until no thread that is walking the list is still using this zone.
void remove(ZoneState* zone);

// In order of creation.
std::vector<ZoneStats> all_stats();
void reclaim_all(Reclaim how) noexcept;
// Runs `change`, which starts or stops the recording, and then tells every zone. Only one caller
// runs at a time, and a fork waits for it.
void switch_recording(const std::function<void()>& change);

}  // namespace uzone::internal::registry

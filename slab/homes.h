// Finds the home of an item: the NUMA domain of the slab that it lies in. This takes no lock.
#pragma once

#include <uzone/slab/page_map.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace uzone::internal {

// A run of consecutive items with the same home.
struct HomeRun {
  size_t domain = 0;
  size_t length = 0;
};

// There is at least one item. A pointer that is in no slab is a run of its own, in domain 0, so
// that the checked build lives to report it.
inline HomeRun first_home_run(std::span<void* const> items) {
  const Slab* slab = page_map::find(items[0]);
  if (slab == nullptr) return {0, 1};
  HomeRun run = {slab->domain, 1};
  for (; run.length < items.size(); ++run.length) {
    void* const item = items[run.length];
    if (reinterpret_cast<uintptr_t>(item) - reinterpret_cast<uintptr_t>(slab->base) < slab->bytes)
      continue;
    slab = page_map::find(item);
    if (slab == nullptr || slab->domain != run.domain) break;
  }
  return run;
}

}  // namespace uzone::internal

// Where a zone's items come from: a keg, a user's functions, or the simulator's numbers.
#pragma once

#include <uzone/slab/homes.h>

#include <cstddef>
#include <span>

namespace uzone::internal {

// The depot calls these one at a time. It never looks inside an item, which may be any value except
// 0 and 1.
class ItemSource {
 public:
  virtual ~ItemSource() = default;
  // Fills the start of `out` and returns how many. Zero means that there are no more for now.
  virtual size_t import(std::span<void*> out) = 0;
  virtual void release(std::span<void* const> items) = 0;

  // A source that has NUMA domains overrides these two.
  virtual size_t import_for(size_t /*domain*/, std::span<void*> out) { return import(out); }
  // The leading items that share a domain. `items` must not be empty. Any thread may call this at
  // any time.
  virtual HomeRun first_run(std::span<void* const> items) const { return {0, items.size()}; }
};

}  // namespace uzone::internal

// Where a zone's items come from: a keg, a user's functions, or the simulator's numbers.
#pragma once

#include <cstddef>
#include <span>

namespace uzone::internal {

// A depot makes one call at a time. Items are opaque to it: any value but 0 and 1.
class ItemSource {
 public:
  virtual ~ItemSource() = default;
  // Fills the start of `out` and returns how many. Zero means that there are no more for now.
  virtual size_t import(std::span<void*> out) = 0;
  virtual void release(std::span<void* const> items) = 0;
};

}  // namespace uzone::internal

// Resident memory that heaps and zones draw on alike, so that neither pays for page faults in it.
#pragma once

#include <uzone/zone/options.h>

#include <cstddef>
#include <span>

namespace zonesim::aligned_heap {

class Pages {
 public:
  // Throws CannotMeasure.
  explicit Pages(size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  // The next `bytes`, on a page boundary. Throws CannotMeasure.
  std::span<std::byte> take(size_t bytes);
  // For a zone of tunnels' vectors that takes its slabs from here.
  uzone::ZoneOptions zone_options();

  size_t taken() const { return taken_; }
  // Nothing that was taken is still in use.
  void rewind() { taken_ = 0; }

 private:
  void* try_take(size_t bytes, size_t align);

  size_t bytes_;
  std::byte* base_;
  size_t taken_ = 0;
};

}  // namespace zonesim::aligned_heap

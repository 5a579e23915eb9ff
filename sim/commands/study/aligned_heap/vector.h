// The aligned vector that each tunnel has.
#pragma once

#include <uzone/zone/options.h>

#include <cstdint>

#include "sim/commands/study/aligned_heap/heap/heap.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::aligned_heap {

// A 4-byte length, then IPv4, UDP and GTP-U headers that start on a cache line.
inline constexpr uint32_t kVectorBytes = 4 + 20 + 8 + 8;
inline constexpr uint32_t kVectorAlign = 64;
inline constexpr uint32_t kVectorOffset = 4;

inline void* alloc_vector(heap::Heap& heap) {
  return heap.alloc(kVectorBytes, kVectorAlign, kVectorOffset);
}

// For a zone of vectors that takes its slabs from `arena`, as the heaps take their memory.
inline uzone::ZoneOptions vector_zone(Arena& arena) {
  return {.name = "vectors",
          .size = kVectorBytes,
          .align = kVectorAlign,
          .align_offset = kVectorOffset,
          .context = &arena,
          .map_pages = Arena::take};
}

}  // namespace zonesim::aligned_heap

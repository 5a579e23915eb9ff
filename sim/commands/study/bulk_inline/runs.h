// One timing sample of bulk-inline, on zones made for it.
#pragma once

#include "sim/commands/study/bulk_inline/shared_library.h"
#include "sim/commands/study/forwarding/timing.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::bulk_inline {

struct BulkTrial {
  bool forwards;  // or else only allocates, resets and frees
  forwarding::Calls calls;
  bool inlined;
  size_t bulk;
};

// What all the runs share.
struct Bench {
  const SharedLibrary& library;
  forwarding::Sessions& sessions;
  std::span<const forwarding::WireFrame> frames;
  int core;
  Arena& arena;
};

// Nanoseconds per packet if it forwards, or else per mbuf. The round decides where its memory
// lies. Throws CannotMeasure.
double sample(const BulkTrial& run, const Bench& bench, size_t round);

}  // namespace zonesim::bulk_inline

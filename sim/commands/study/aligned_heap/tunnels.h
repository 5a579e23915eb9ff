// The tunnel workload: aligned vectors among a control plane's other allocations.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/commands/study/aligned_heap/figures.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::aligned_heap {

inline constexpr uint32_t kLeastScratch = 16;
inline constexpr uint32_t kMostScratch = 48;
inline constexpr uint32_t kTableEntry = 64;

// The Arena that run_tunnels needs.
size_t bytes_for_tunnels(uint64_t tunnels);

// Creates tunnels until there are `tunnels`, or the heap has considered `budget` blocks, and then
// deletes them. Every subject gets the same calls. Throws CannotMeasure.
TunnelRun run_tunnels(Arena& arena, Subject subject, const Records& records, uint64_t tunnels,
                      uint64_t budget);

}  // namespace zonesim::aligned_heap

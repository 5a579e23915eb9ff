// The heap against a zone on the only calls that both can serve.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/commands/study/aligned_heap/figures.h"
#include "sim/commands/study/result/result.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::aligned_heap {

// For each of `sizes`, which ascend, a new heap or zone allocates that many vectors and frees them,
// oldest first. A sample is one filling, or as many as take about a millisecond. Samples move on
// through the arena, so that a small size gains nothing from warm caches; it has room for
// bytes_for_tunnels() of the largest size. Adds the method to `result`. Throws CannotMeasure.
std::vector<Scale> time_vectors_alone(Arena& arena, std::span<const uint64_t> sizes,
                                      SamplingPlan plan, StudyResult& result);

}  // namespace zonesim::aligned_heap

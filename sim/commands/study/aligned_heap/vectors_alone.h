// The heap against a zone on the only calls that both can serve.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/commands/study/aligned_heap/figures.h"
#include "sim/commands/study/aligned_heap/pages.h"

namespace zonesim::aligned_heap {

// For each of `sizes`, which ascend, a new heap or zone allocates that many vectors and frees them,
// oldest first. A sample repeats this on fresh memory until it has as many calls as the largest
// size has, so that a small size gains nothing from warm caches. Throws CannotMeasure.
std::vector<Scale> time_vectors_alone(Pages& pages, std::span<const uint64_t> sizes, size_t rounds);

}  // namespace zonesim::aligned_heap

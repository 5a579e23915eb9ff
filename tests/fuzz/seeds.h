// The inputs from which each target starts, made from the tests' fixtures.
#pragma once

#include <string>
#include <vector>

namespace zonesim::fuzz {

using Seeds = std::vector<std::string>;

Seeds capture_seeds();
Seeds frame_seeds();
Seeds compressed_seeds();
Seeds trace_seeds();
Seeds compact_seeds();
Seeds snapshot_seeds();
Seeds option_seeds();

// Separates the frames of one input to the `frames` target, which starts with a link type, and
// the blocks of one to `compact`.
inline constexpr const char* kFrameSeparator = "NEXT";

}  // namespace zonesim::fuzz

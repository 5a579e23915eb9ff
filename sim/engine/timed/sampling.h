// Taking timing samples that are long enough.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace zonesim {

// Does some work `laps` times over, and says how long that took.
using RunLaps = std::function<std::chrono::nanoseconds(uint64_t laps)>;

// Runs whole laps, one at least, until they add up to `least`. Returns nanoseconds per lap.
double sample_laps(const RunLaps& run, std::chrono::nanoseconds least);

}  // namespace zonesim

// Lets a signal handler end every pass over an input.
#pragma once

#include <atomic>

namespace zonesim {

// Once it is set, streams end early and their counts mean nothing. Only a command that then
// discards those counts may set it.
inline constinit std::atomic<bool> inputs_interrupted = false;

}  // namespace zonesim

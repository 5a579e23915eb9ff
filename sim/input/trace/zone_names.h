// Notices zone names that were probably meant to be one, since each spelling is a zone of its own.
#pragma once

#include <span>
#include <string>

#include "sim/input/stream/trace.h"

namespace zonesim {

// A warning about the first two names that differ only in case, width, invisible
// characters, the encoding of accents, or the punctuation at their ends. Empty if there are none.
std::string look_alike_warning(std::span<const TraceZone> zones);

}  // namespace zonesim

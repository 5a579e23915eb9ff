// Keeps the frames that a tcpdump expression matches.
#pragma once

#include <memory>
#include <string>

#include "sim/input/capture/frame.h"

namespace zonesim {

// Throws UsageError unless the expression means something on some usual link type.
void validate_filter(const std::string& expression);

// Reading throws UsageError at the end, if the expression applied to none of the link types.
std::unique_ptr<FrameSource> filter_frames(std::unique_ptr<FrameSource> frames,
                                           std::string expression);

}  // namespace zonesim

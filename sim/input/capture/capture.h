// A pass over a capture file: frames in, packets out.
#pragma once

#include <memory>

#include "sim/input/capture/frame.h"
#include "sim/input/stream/options.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// Unscaled. Of the two filters in `options` it applies the inner one.
std::unique_ptr<Pass> read_capture(std::unique_ptr<FrameSource> frames,
                                   const InputOptions& options);

}  // namespace zonesim

// A pass over a capture file: frames in, packets out.
#pragma once

#include <memory>

#include "sim/input/capture/frame.h"
#include "sim/input/stream/options.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// Unscaled: it uses only the port rate and the access MACs of `options`.
std::unique_ptr<Pass> read_capture(std::unique_ptr<FrameSource> frames,
                                   const InputOptions& options);

}  // namespace zonesim

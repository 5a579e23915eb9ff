// A pass over a capture file: frames in, packets out.
#pragma once

#include <memory>

#include "sim/input/pcap/frame.h"
#include "sim/input/stream/options.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// The pass is not scaled. It applies options.inner_filter, but options.filter is the caller's job.
std::unique_ptr<Pass> read_capture(std::unique_ptr<FrameSource> frames,
                                   const InputOptions& options);

}  // namespace zonesim

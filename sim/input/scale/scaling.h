// Applies --subscribers, --loop and --speed to a pass, and completes its summary.
#pragma once

#include <memory>
#include <string>

#include "sim/input/stream/options.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// options.subscribers is the number of copies; a trace takes none.
std::unique_ptr<Pass> scale(std::unique_ptr<Pass> source, std::string name,
                            const InputOptions& options);

}  // namespace zonesim

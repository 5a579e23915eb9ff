// A pass over Linux's kmem_cache_alloc and kmem_cache_free events, as perf or ftrace prints them.
#pragma once

#include <memory>

#include "sim/input/io/byte_window.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// Looks at the first lines, and consumes nothing.
bool is_kernel_trace(ByteWindow& window);

std::unique_ptr<Pass> read_kernel_trace(ByteWindow window);

}  // namespace zonesim

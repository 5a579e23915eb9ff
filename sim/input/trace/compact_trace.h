// A pass over an allocation trace in the compact format of docs/reference/formats.md.
#pragma once

#include <memory>

#include "sim/input/io/byte_window.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// Also true for a file that ends inside the magic number.
bool is_compact_trace(ByteWindow& window);

// Reads the header at once.
std::unique_ptr<Pass> read_compact_trace(ByteWindow window);

}  // namespace zonesim

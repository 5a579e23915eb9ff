// Copies a pipe to a temporary file, so that it can be read more than once.
#pragma once

#include <functional>
#include <memory>

#include "sim/input/io/byte_window.h"

namespace zonesim {

// `check` first gets the pipe's content, unpacked, and throws if it is not worth copying. Until it
// returns, nothing is written to disk.
std::unique_ptr<File> copy_pipe(const File& pipe, const std::function<void(ByteWindow)>& check);

}  // namespace zonesim

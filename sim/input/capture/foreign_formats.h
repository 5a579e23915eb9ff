// Recognises capture formats that are not read, in order to say how to convert them.
#pragma once

#include "sim/input/io/byte_window.h"

namespace zonesim {

// Throws InputError, naming the editcap command, if the window starts such a file.
void refuse_foreign_capture(ByteWindow& window);

}  // namespace zonesim

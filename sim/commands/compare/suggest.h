// Finds options under which an input that is too light tells the policies apart.
#pragma once

#include <string>
#include <vector>

#include "sim/engine/counted/counts.h"
#include "sim/input/input.h"

namespace zonesim {

// Words to append to the command line that produced `light`. They have passed a trial run; if none
// of the candidates does, the list is empty.
std::vector<std::string> suggest_options(const Input& input, const CountedRun& light);

}  // namespace zonesim

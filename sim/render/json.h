// Renders a result for programs.
#pragma once

#include <string>

#include "sim/render/result.h"

namespace zonesim {

// `format`, `warnings`, every figure that has a key, and `doubts`. It is ASCII only, so that no
// byte of the user's can act on a terminal or break a parser.
std::string render_json(const Result& result);

// The same for one value, on one line.
std::string json_text(const Value& value);

}  // namespace zonesim

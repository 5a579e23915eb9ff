// Finds options under which an input that is too light tells the policies apart.
#pragma once

#include <string>
#include <vector>

#include "sim/commands/compare/comparison.h"
#include "sim/engine/counted/counts.h"
#include "sim/input/input.h"

namespace zonesim {

// The words have passed a trial run. Those that leave the router as it is are preferred.
Suggestion suggest_options(const Input& input, const CountedRun& light);

// Why there is a suggestion, and whether it answers the same question.
std::string on_suggestion(const Suggestion& suggestion);

}  // namespace zonesim

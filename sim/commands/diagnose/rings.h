// How much of what is live the router's rings account for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/commands/diagnose/diagnosis.h"

namespace zonesim::counters {

// The options that the user gave, and no defaults: the text of each use, by name.
using GivenFlags = std::map<std::string, std::vector<std::string>>;

// Throws UsageError for a value that no snapshot could make right.
void check_flags(const GivenFlags& flags);

// Does nothing unless a flag describes the rings. Throws UsageError.
void explain_rings(const GivenFlags& flags, Diagnosis& diagnosis);

}  // namespace zonesim::counters

// Runs a command and delivers its result in the forms that were asked for.
#pragma once

#include <cstdint>
#include <string>

#include "sim/cli/arguments.h"

namespace zonesim {

// One line on standard error.
void complain(const std::string& message);

void print_output(const std::string& text);

enum class Ending : uint8_t { answered, failed, regressed, interrupted };

// Throws UsageError, InputError and ClosedPipe.
Ending answer(const Invocation& invocation);

}  // namespace zonesim

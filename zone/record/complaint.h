// The recorder's messages. They go to descriptor 2 only while it is still the standard error that
// the program started with: a program that has none gives that number to a file of its own.
#pragma once

#include <string_view>

namespace uzone::internal::trace {

// Call it as a recording starts. If the program has since made a pipe or a terminal its standard
// error, messages go there.
void follow_standard_error();

// Prints "uzone: SUBJECT: MESSAGE", unless that would have to wait for a reader.
void complain(std::string_view subject, std::string_view message) noexcept;

}  // namespace uzone::internal::trace

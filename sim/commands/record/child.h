// Finds another program, runs it to its end, and outlives the Ctrl-C that stops it.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace zonesim::record {

using Arguments = std::vector<std::string>;

struct Exit {
  std::optional<int> status;  // exactly one of these two
  std::optional<int> signal;
  bool was_stopped = false;  // by Ctrl-C, or a signal that zonesim passed on

  // "exited with status 3".
  std::string text() const;
};

// The executable file that a shell would run for the word.
std::optional<std::filesystem::path> find_program(const std::string& word);

// Whether it is a readable ELF file that has this C string, which tells what it is linked with.
bool has_string(const std::filesystem::path& program, const std::string& string);

// `variables` are NAME=VALUE, and replace those inherited. The child's standard output is `output`.
// Signals that would end zonesim go to the child. Ctrl-C again, a second or more later, sends it
// SIGTERM, and then SIGKILL. Throws InputError if it cannot be started.
//
// With `next_to_await`, the processes that the child leaves behind become zonesim's children.
// Unless the child was stopped, each that this function then names is awaited in the same way,
// until it returns 0. The Exit is still the first child's.
Exit run_child(Arguments arguments, Arguments variables = {}, int output = STDOUT_FILENO,
               const std::function<pid_t()>& next_to_await = {});

}  // namespace zonesim::record

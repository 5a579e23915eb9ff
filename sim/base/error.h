// The ways in which a command can fail. Only the command line catches them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace zonesim {

// Bad input: exit status 1. The message names the file, the place and the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Bad usage: exit status 2. The message names the option and says what was expected.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Bad usage of one option, which a scenario file may have set: "--cpus: expected ...".
struct OptionError : UsageError {
  OptionError(const std::string& name, const std::string& cause)
      : UsageError("--" + name + ": " + cause), option(name) {}
  // For an option that can be repeated, this names the use at fault: "--policy uma:size=0: ...".
  OptionError(const std::string& name, const std::string& given, const std::string& cause)
      : UsageError("--" + name + " " + given + ": " + cause), option(name), text(given) {}

  std::string option;  // without its dashes
  std::optional<std::string> text;
};

// Whoever read the output has gone, as `head` does. There is nothing to tell the user.
struct ClosedPipe : std::exception {};

}  // namespace zonesim

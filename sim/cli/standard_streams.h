// Makes the process safe to write files in, whatever state it was started in.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace zonesim {

// The first file to be opened would take a closed stream's number, and get what was meant for the
// stream. The stand-in is open the wrong way round, so that using it still fails.
inline void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// A write to a closed pipe, or past `ulimit -f`, then fails like any other, and the remaining
// outputs are still written. Unlike SIG_IGN, a handler is not passed on to a recorded program.
inline void survive_failed_writes() {
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int) {}) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

// Ends the program as a closed pipe ends any other, unless it was started with SIGPIPE ignored.
inline void die_of_closed_pipe() {
  if (std::signal(SIGPIPE, SIG_DFL) != SIG_IGN) std::raise(SIGPIPE);
}

}  // namespace zonesim

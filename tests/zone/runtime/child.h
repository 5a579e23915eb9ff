// Runs code in a forked child, for tests of fork and of faults that end the process.
#pragma once

#include <functional>
#include <string>

namespace uzone::test {

struct Ending {
  int status = 0;  // as from waitpid: 0 if the body returned
  std::string errors = {};
};

// A child that hangs is ended by SIGALRM.
Ending in_child(const std::function<void()>& body);

}  // namespace uzone::test

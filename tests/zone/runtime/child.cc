#include "tests/zone/runtime/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace uzone::test {

Ending in_child(const std::function<void()>& body) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) throw std::runtime_error("cannot start a child");
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);  // no core file
    dup2(ends[1], STDERR_FILENO);
    alarm(20);
    body();
    _exit(0);
  }
  close(ends[1]);
  Ending ending;
  char text[4096];
  for (ssize_t bytes; (bytes = read(ends[0], text, sizeof text)) > 0;) {
    ending.errors.append(text, bytes);
  }
  close(ends[0]);
  if (waitpid(child, &ending.status, 0) != child) throw std::runtime_error("lost the child");
  return ending;
}

}  // namespace uzone::test

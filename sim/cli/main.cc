// The zonesim program: results to standard output, everything else to standard error, and the
// exit status.
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include "sim/base/error.h"
#include "sim/cli/answer.h"
#include "sim/cli/arguments.h"

namespace zonesim {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kRegressed = 3;
// What a shell reports of a program that the signal ended.
constexpr int kInterrupted = 128 + SIGINT;
constexpr int kClosedPipe = 128 + SIGPIPE;

// The first file to be opened would take a closed stream's number, and get what was meant for the
// stream. The stand-in is open the wrong way round, so that using it still fails.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// A write to a closed pipe, or past `ulimit -f`, then fails like any other, and the remaining
// outputs are still written. Unlike SIG_IGN, a handler is not passed on to a recorded program.
void survive_failed_writes() {
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int) {}) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

// Ends the program as a closed pipe ends any other, unless it was started with SIGPIPE ignored.
void die_of_closed_pipe() {
  if (std::signal(SIGPIPE, SIG_DFL) != SIG_IGN) std::raise(SIGPIPE);
}

// Lets small inputs run under `ulimit -v`. By default each thread reserves a 64 MiB malloc arena
// and an 8 MiB stack, so that 14 idle threads fill 1 GiB. Call this before any is started.
void spare_address_space() {
  constexpr size_t kStackBytes = size_t{1} << 20;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return;
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

// `bazel run` starts a program in its own tree, and puts the user's directory in this variable.
void return_to_users_directory() {
  const char* const directory = std::getenv("BUILD_WORKING_DIRECTORY");
  if (directory == nullptr || *directory == '\0' || chdir(directory) == 0) return;
  throw InputError(std::string("cannot enter ") + directory + ": " + std::strerror(errno));
}

int run(int argc, const char* const* argv) {
  // zonesim links uzone, so it would record itself, perhaps over the very file that it is to read.
  unsetenv("UZONE_RECORD");
  reserve_standard_streams();
  survive_failed_writes();
  spare_address_space();
  return_to_users_directory();
  const Invocation invocation = parse_arguments(argc, argv);
  if (invocation.command == nullptr) {
    print_output(invocation.help);
    return 0;
  }
  const Ending ending = answer(invocation);
  if (ending == Ending::interrupted) return kInterrupted;
  if (ending == Ending::failed) return kBadInput;
  return ending == Ending::regressed ? kRegressed : 0;
}

}  // namespace
}  // namespace zonesim

int main(int argc, char** argv) {
  try {
    return zonesim::run(argc, argv);
  } catch (const zonesim::ClosedPipe&) {
    zonesim::die_of_closed_pipe();
    return zonesim::kClosedPipe;
  } catch (const zonesim::UsageError& error) {
    zonesim::complain(error.what());
    std::fputs("Try 'zonesim --help'.\n", stderr);
    return zonesim::kBadUsage;
  } catch (const std::bad_alloc&) {
    std::fputs("zonesim: out of memory: too many objects are live or cached at once\n", stderr);
  } catch (const std::exception& error) {
    zonesim::complain(error.what());
  }
  return zonesim::kBadInput;
}

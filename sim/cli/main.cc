// The zonesim program: results to standard output, everything else to standard error, and the
// exit status.
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include "sim/base/error.h"
#include "sim/cli/address_space.h"
#include "sim/cli/answer.h"
#include "sim/cli/arguments.h"
#include "sim/cli/standard_streams.h"

namespace zonesim {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kRegressed = 3;
// What a shell reports of a program that the signal ended.
constexpr int kInterrupted = 128 + SIGINT;
constexpr int kClosedPipe = 128 + SIGPIPE;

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

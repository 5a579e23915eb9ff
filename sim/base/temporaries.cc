#include "sim/base/temporaries.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace zonesim {
namespace {

std::array<std::atomic<const char*>, 16> temporaries;

void remove_temporaries_and_die(int number) {
  remove_temporaries();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// A signal that is ignored, or that the program handles, is not fatal and is left alone.
void catch_fatal_signals() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV,
                           SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = remove_temporaries_and_die;
    sigaction(number, &action, nullptr);
  }
}

void replace_temporary(const char* from, const char* to) {
  for (auto& entry : temporaries) {
    const char* expected = from;
    if (entry.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

void remember_temporary(const char* path) {
  catch_fatal_signals();
  replace_temporary(nullptr, path);
}

void forget_temporary(const char* path) { replace_temporary(path, nullptr); }

void remove_temporaries() {
  for (const auto& entry : temporaries) {
    if (const char* const path = entry.load()) unlink(path);
  }
}

}  // namespace zonesim

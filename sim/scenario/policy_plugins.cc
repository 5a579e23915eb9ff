#include "sim/scenario/policy_plugins.h"

#include <unistd.h>
#include <uzone/zone/cache/plugin.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

#include "sim/base/error.h"
#include "sim/base/temporaries.h"

namespace zonesim {
namespace {

struct Crash {
  int signal;
  const char* cause;
};
constexpr Crash kCrashes[] = {{SIGSEGV, "a bad address (SIGSEGV)\n"},
                              {SIGBUS, "a bad address (SIGBUS)\n"},
                              {SIGFPE, "a division by zero (SIGFPE)\n"},
                              {SIGILL, "an illegal instruction (SIGILL)\n"},
                              {SIGABRT, "an abort or a failed assertion (SIGABRT)\n"}};

void say(const char* text, size_t length) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text, length);
}
void say(const char* text) { say(text, std::strlen(text)); }

// A crash anywhere else takes its usual course.
void blame_plugin(int signal) {
  remove_temporaries();
  const char* const file = uzone::internal::plugin_at_work();
  if (file == nullptr) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  say("zonesim: ");
  for (const char* c = file; *c != '\0'; ++c) say(*c >= ' ' && *c <= '~' ? c : "?", 1);
  say(": the plug-in crashed on ");
  for (const Crash& crash : kCrashes) {
    if (crash.signal == signal) say(crash.cause);
  }
  _exit(1);
}

}  // namespace

void load_policy_plugin(const std::string& file) {
  for (const Crash& crash : kCrashes) std::signal(crash.signal, blame_plugin);
  try {
    uzone::internal::load_plugin(file, uzone::internal::Reporter::caller);
  } catch (const std::invalid_argument& error) {
    throw InputError(error.what());
  }
}

void require_sound_plugins() {
  for (const uzone::internal::Plugin* plugin : uzone::internal::plugins()) {
    if (const std::string fault = plugin->fault(); !fault.empty()) throw InputError(fault);
  }
}

}  // namespace zonesim

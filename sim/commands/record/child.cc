// Signals are blocked and waited for, so that no handler runs.
#include "sim/commands/record/child.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include <memory>
#include "sim/base/error.h"
#include "sim/base/strings.h"
#include "sim/input/io/byte_window.h"

namespace zonesim::record {
namespace {

using Clock = std::chrono::steady_clock;

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

class HeldSignals {
 public:
  HeldSignals() {
    std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, a child's end is never told
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  // Discard pending signals: one that came just as the child ended was meant for the child.
  ~HeldSignals() {
    const timespec at_once = {};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  const sigset_t& before() const { return before_; }
  siginfo_t next() const {
    siginfo_t info = {};
    while (sigwaitinfo(&held_, &info) < 0) continue;
    return info;
  }

 private:
  sigset_t held_ = set_of({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  sigset_t before_;
};

std::vector<char*> pointers_to(Arguments& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void add_inherited(Arguments& variables) {
  const Arguments own = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto replaces = [&](const std::string& one) {
      return text.starts_with(one.substr(0, one.find('=') + 1));
    };
    if (std::ranges::none_of(own, replaces)) variables.emplace_back(text);
  }
}

pid_t spawn(Arguments& arguments, Arguments& variables, int output, const sigset_t& mask) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  // A script's background jobs ignore SIGINT, and the child could then not be stopped with it.
  const sigset_t restored = set_of({SIGINT});
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0].c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw InputError(fmt::format("cannot run {}: {}", arguments[0], std::strerror(error)));
}

// Escalates from SIGINT to SIGTERM to SIGKILL. One Ctrl-C can arrive twice, as from timeout(1), so
// only one that comes a second or more later escalates.
class Interrupts {
 public:
  int signal_for_next() {
    constexpr int kSteps[] = {SIGINT, SIGTERM, SIGKILL};
    const Clock::time_point now = Clock::now();
    if (count_ == 0 || now - last_ >= std::chrono::seconds(1)) {
      count_ = std::min(count_ + 1, std::size(kSteps));
      last_ = now;
    }
    return kSteps[count_ - 1];
  }

 private:
  size_t count_ = 0;
  Clock::time_point last_;
};

}  // namespace

std::string Exit::text() const {
  if (status) return fmt::format("exited with status {}", *status);
  return fmt::format("was ended by signal {} ({})", signal.value_or(0),
                     strsignal(signal.value_or(0)));
}

std::optional<std::filesystem::path> find_program(const std::string& word) {
  const auto can_run = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != word.npos) return can_run(word) ? std::optional(word) : std::nullopt;
  const char* const search_path = std::getenv("PATH");
  const char* const folders = search_path != nullptr ? search_path : "/bin:/usr/bin";
  for (const std::string_view folder : strings::split(folders, ':')) {
    if (auto path = std::filesystem::path(folder) / word; can_run(path)) return path;
  }
  return std::nullopt;
}

bool has_string(const std::filesystem::path& program, const std::string& string) {
  const std::string symbol = string + '\0';
  if (access(program.c_str(), R_OK) != 0) return false;
  ByteWindow window(std::make_unique<FileSource>(File::open(program)), program);
  const auto text = [&] {
    return std::string_view(reinterpret_cast<const char*>(window.data()), window.size());
  };
  if (!window.fill(symbol.size()) || !text().starts_with("\177ELF")) return false;
  while (text().find(symbol) == std::string_view::npos) {
    window.consume(window.size() - (symbol.size() - 1));
    if (!window.fill(symbol.size())) return false;
  }
  return true;
}

Exit run_child(Arguments arguments, Arguments variables, int output,
               const std::function<pid_t()>& next_to_await) {
  add_inherited(variables);
  if (next_to_await) prctl(PR_SET_CHILD_SUBREAPER, 1);
  const HeldSignals held;
  const pid_t child = spawn(arguments, variables, output, held.before());
  Exit exit;
  Interrupts interrupts;
  int status = 0;
  for (pid_t awaited = child; awaited != 0;) {
    if (const siginfo_t info = held.next(); info.si_signo != SIGCHLD) {
      exit.was_stopped = true;
      const int number = info.si_signo == SIGINT ? interrupts.signal_for_next() : info.si_signo;
      // What is typed at the terminal reaches the child too.
      const bool has_it = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT) &&
                          getpgid(awaited) == getpgrp();
      if (!has_it) kill(awaited, number);
    }
    for (int ending = 0, ended = 0; (ended = waitpid(-1, &ending, WNOHANG)) > 0;) {
      if (ended == child) status = ending;
      if (ended == awaited) awaited = 0;
    }
    if (awaited == 0 && next_to_await && !exit.was_stopped) awaited = next_to_await();
  }
  if (WIFSIGNALED(status)) {
    exit.signal = WTERMSIG(status);
  } else {
    exit.status = WEXITSTATUS(status);
  }
  return exit;
}

}  // namespace zonesim::record

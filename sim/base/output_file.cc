// Temporary files, and their removal when a signal ends the program.
#include "sim/base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "sim/base/error.h"

namespace zonesim {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 16;
constexpr int kMostLinks = 40;  // as in the kernel

std::array<std::atomic<const char*>, 16> temporaries;

void remove_temporaries_and_die(int number) {
  for (const auto& entry : temporaries) {
    if (const char* const path = entry.load()) unlink(path);
  }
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

bool same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool is_open_as(const struct stat& file, int fd) {
  struct stat other = {};
  return fstat(fd, &other) == 0 && same_file(file, other);
}

bool is_input(const struct stat& file, const std::string& input) {
  // Writing to a terminal or a socket destroys no input.
  if (S_ISCHR(file.st_mode) || S_ISSOCK(file.st_mode)) return false;
  if (input == "-") return is_open_as(file, STDIN_FILENO);
  struct stat other = {};
  return stat(input.c_str(), &other) == 0 && same_file(file, other);
}

// With its last slash; empty for a bare name.
std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Unlike realpath(), this follows a link to a file that does not exist yet.
std::string follow_links(std::string path) {
  std::array<char, PATH_MAX> text;
  for (int links = 0; links < kMostLinks; ++links) {
    const ssize_t length = readlink(path.c_str(), text.data(), text.size());
    if (length <= 0) break;
    path = text[0] == '/' ? "" : directory_of(path);
    path.append(text.data(), length);
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(std::string path, std::span<const std::string> inputs)
    : path_(std::move(path)) {
  if (path_.empty()) throw UsageError("expected the name of a file to write, got an empty one");
  struct stat file = {};
  if ((path_ == "-" ? fstat(STDOUT_FILENO, &file) : stat(path_.c_str(), &file)) != 0) {
    if (errno != ENOENT) fail();
    open_temporary();
    return;
  }
  for (const std::string& input : inputs) {
    if (is_input(file, input)) throw UsageError("will not write over the input " + input);
  }
  if (path_ == "-" || (path_ != "/dev/null" && is_open_as(file, STDOUT_FILENO))) {
    is_standard_output_ = true;
    fd_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (is_open_as(file, STDERR_FILENO)) {
    fd_ = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (!S_ISREG(file.st_mode)) {
    fd_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  } else if (access(path_.c_str(), W_OK) == 0) {
    open_temporary();
    fchmod(fd_, file.st_mode & ACCESSPERMS);  // not every file system has modes
  }
  if (fd_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (fd_ >= 0) close(fd_);
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  replace_temporary(temporary_.c_str(), nullptr);
}

void OutputFile::open_temporary() {
  target_ = follow_links(path_);
  catch_fatal_signals();
  const std::string stem = directory_of(target_) + ".zonesim-" + std::to_string(getpid()) + "-";
  for (unsigned attempt = 0; fd_ < 0; ++attempt) {
    temporary_ = stem + std::to_string(attempt);
    fd_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd_ < 0 && errno != EEXIST) fail();
  }
  replace_temporary(nullptr, temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) {
    write_through(buffer_);
    buffer_.clear();
  }
  if (bytes.size() >= kBufferBytes) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      fail();
    }
  }
}

void OutputFile::commit() {
  write_through(buffer_);
  buffer_.clear();
  // Sync first, or a crash of the machine could leave the new name on an empty file.
  if (!temporary_.empty() && fsync(fd_) != 0 && errno != EINVAL) fail();
  if (close(std::exchange(fd_, -1)) != 0) fail();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  replace_temporary(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void OutputFile::fail() const {
  const std::string cause = std::strerror(errno);
  throw InputError("cannot write to " + (path_ == "-" ? "standard output" : path_) + ": " + cause);
}

}  // namespace zonesim

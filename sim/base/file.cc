// Files, pipes and temporary files, on POSIX descriptors.
#include "sim/base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "sim/base/error.h"

namespace zonesim {
namespace {

[[noreturn]] void fail(const std::string& name, std::string_view what, int error) {
  throw InputError(fmt::format("{}: cannot {}: {}", name, what, std::strerror(error)));
}

}  // namespace

std::unique_ptr<File> File::open(const std::string& path) {
  const bool standard = path == "-";
  const std::string name = standard ? "standard input" : path;
  if (standard && isatty(STDIN_FILENO) != 0) {
    throw InputError("standard input: is a terminal; pipe a capture or a trace into it");
  }
  const int descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(name, "open", errno);
  return std::make_unique<File>(descriptor, name);
}

std::unique_ptr<File> File::temporary(const std::string& name) {
  const char* setting = std::getenv("TMPDIR");
  const std::string folder = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  std::string path = folder + "/zonesim-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    const int error = errno;
    fail(name, fmt::format("make a temporary file in {} (set TMPDIR)", folder), error);
  }
  unlink(path.c_str());
  return std::make_unique<File>(descriptor, name);
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    start_ = lseek(descriptor, 0, SEEK_CUR);
  }
}

File::~File() { close(descriptor_); }

size_t File::read(uint64_t offset, std::span<uint8_t> into) const {
  for (;;) {
    const ssize_t got = is_pipe() ? ::read(descriptor_, into.data(), into.size())
                                  : pread(descriptor_, into.data(), into.size(), start_ + offset);
    if (got >= 0) return got;
    if (errno != EINTR) fail(name_, "read", errno);
  }
}

void File::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno != EINTR) {
      fail(name_, "write a temporary copy (set TMPDIR)", errno);
    }
  }
}

}  // namespace zonesim

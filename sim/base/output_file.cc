#include "sim/base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/file_identity.h"
#include "sim/base/temporaries.h"

namespace zonesim {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 16;

// Anyone may have /dev/null as a standard stream, and that does not make it another name for one.
bool is_stream(const std::string& path, int descriptor) {
  return path != "/dev/null" && identity_of(path) == identity_of(descriptor);
}

}  // namespace

OutputFile::OutputFile(std::string path, FileKind kind)
    : path_(std::move(path)), kind_(std::move(kind)) {
  is_standard_output_ = path_ == "-" || is_stream(path_, STDOUT_FILENO);
  struct stat file = {};
  if (is_standard_output_ || is_stream(path_, STDERR_FILENO)) {
    fd_ = fcntl(is_standard_output_ ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd_ < 0) fail();
  } else if (stat(path_.c_str(), &file) != 0) {
    if (errno != ENOENT) fail();
    open_temporary();
  } else if (const std::string why = why_not_replaceable(); !why.empty()) {
    throw UsageError("will not write over " + path_ + ": " + why);
  } else if (!S_ISREG(file.st_mode) || file.st_nlink == 0) {  // /dev/fd/3 may have no other name
    open_directly();
  } else {
    if (access(path_.c_str(), W_OK) != 0) fail();
    open_temporary();
    fchmod(fd_, file.st_mode & ACCESSPERMS);  // a private file stays so while it is written
  }
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_temporary() {
  target_ = follow_links(path_);
  const std::string stem = directory_of(target_) + ".zonesim-" + std::to_string(getpid()) + "-";
  for (unsigned attempt = 0; fd_ < 0; ++attempt) {
    std::string name = stem + std::to_string(attempt);
    fd_ = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd_ >= 0) temporary_ = std::move(name);
    if (fd_ >= 0 || errno == EEXIST) continue;
    // A full disk is no slip that the user could mend at once, so the work goes on.
    if (errno == ENOSPC || errno == EDQUOT) return note_failure(std::strerror(errno));
    fail();
  }
  remember_temporary(temporary_.c_str());
}

void OutputFile::open_directly() {
  fd_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
  if (fd_ < 0) fail();
}

// Empty if nothing would be lost but an earlier output of this kind.
std::string OutputFile::why_not_replaceable() const {
  constexpr size_t kTellingBytes = size_t{1} << 20;
  struct stat file = {};
  if (stat(path_.c_str(), &file) != 0) return {};
  if (S_ISBLK(file.st_mode)) return "it is a disk";
  if (!S_ISREG(file.st_mode)) return {};
  std::ifstream old(path_, std::ios::binary);
  std::string start(kTellingBytes, '\0');
  start.resize(old.read(start.data(), kTellingBytes).gcount());
  if (!old.is_open() || old.bad()) return "it cannot be read, to see what it holds";
  if (start.empty() || (kind_.matches && kind_.matches(start))) return {};
  return std::string("it is not ") + kind_.name + ". Name another file, or remove this one first";
}

void OutputFile::write(std::string_view bytes) {
  is_pending_ = true;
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
  while (!bytes.empty() && failure_.empty()) {
    const ssize_t written = ::write(fd_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EPIPE && is_standard_output_) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      note_failure(std::strerror(errno));
    }
  }
}

void OutputFile::check() const {
  if (!failure_.empty()) throw InputError(failure_);
}

void OutputFile::commit() {
  is_pending_ = false;
  write_through(std::exchange(buffer_, {}));
  check();
  if (!target_.empty()) return replace_target_with(temporary_);
  if (close(std::exchange(fd_, -1)) != 0) fail();
}

void OutputFile::commit_from(const std::string& finished) {
  check();
  discard();
  fd_ = open(finished.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd_ < 0) fail();
  replace_target_with(finished);
}

// `fd_` is open on `finished`.
void OutputFile::replace_target_with(const std::string& finished) {
  struct stat old = {};
  if (stat(target_.c_str(), &old) == 0)
    fchmod(fd_, old.st_mode & ACCESSPERMS);  // not every file system has modes
  // Sync first, or a crash of the machine could leave the new name on an empty file.
  if (fsync(fd_) != 0 && errno != EINVAL) fail();
  if (close(std::exchange(fd_, -1)) != 0) fail();
  // Another program may have made the file during the work.
  if (const std::string why = why_not_replaceable(); !why.empty()) note_failure(why);
  check();
  if (std::rename(finished.c_str(), target_.c_str()) != 0) fail();
  forget_temporary(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::discard() {
  if (fd_ >= 0) close(std::exchange(fd_, -1));
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  forget_temporary(temporary_.c_str());
  temporary_.clear();
}

// The temporary goes at once, since the other outputs may need its room.
void OutputFile::note_failure(const std::string& cause) {
  failure_ = "cannot write to " + (path_ == "-" ? "standard output" : path_) + ": " + cause;
  discard();
}

void OutputFile::fail() {
  note_failure(std::strerror(errno));
  throw InputError(failure_);
}

}  // namespace zonesim

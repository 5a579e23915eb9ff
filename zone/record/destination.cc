#include <uzone/zone/record/destination.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uzone/zone/record/clock.h>
#include <uzone/zone/record/complaint.h>
#include <uzone/zone/record/writer_thread.h>
#include <uzone/zone/text/printable.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <system_error>

namespace uzone::internal::trace {
namespace {

constexpr long kPollNs = 10'000'000;
// Once hurried: how long a reader may take nothing, and how long it may take over all that is left.
constexpr uint64_t kLongestStallNs = 1'000'000'000;
constexpr uint64_t kLongestEndingNs = 5'000'000'000;

std::string pid() { return std::to_string(getpid()); }

[[noreturn]] void refuse(long error, std::string_view name, std::string_view why = "") {
  throw std::system_error(static_cast<int>(error), std::generic_category(),
                          "cannot record to " + printable(name).append(why));
}

}  // namespace

Destination::Destination(const std::filesystem::path& folder, std::string name) {
  for (size_t at = 0; (at = name.find("%p", at)) != std::string::npos;) name.replace(at, 2, pid());
  path_ = folder / name;
  if (const int error = descriptors_->error())
    refuse(error, name, " without close_range() or unshare()");
  open();
}

void Destination::open() {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY;
  while ((descriptor_ = descriptors_->call(SYS_openat, AT_FDCWD, path_.c_str(), kFlags, mode_)) >=
         0) {
    if (claim()) return;
    descriptors_->call(SYS_close, descriptor_);
  }
  std::error_code ignored;
  if (descriptor_ != -ENXIO || !is_fifo(path_, ignored)) refuse(-descriptor_, name());
}

bool Destination::claim() {
  const std::optional<struct statx> file = descriptors_->status(descriptor_);
  if (!file) refuse(EIO, name());
  if (!is_in_use(*file)) {
    // Read the size again, now that nobody else can be adding to it.
    if (!S_ISREG(file->stx_mode) || descriptors_->status(descriptor_).value_or(*file).stx_size == 0)
      return true;
    if (set_aside(*file)) return false;
  }
  const std::string taken = path_;
  path_ += "." + pid();
  complain(taken, "another recording has this file, so this one goes to " + path_.native());
  return false;
}

// A pipe is in use until its reader has taken the whole of the last recording.
bool Destination::is_in_use(const struct statx& file) {
  if (S_ISCHR(file.stx_mode)) return false;
  if (descriptors_->call(SYS_flock, descriptor_, LOCK_EX | LOCK_NB) == -EWOULDBLOCK) return true;
  int unread = 0;
  if (S_ISFIFO(file.stx_mode)) descriptors_->call(SYS_ioctl, descriptor_, FIONREAD, &unread);
  return unread != 0;
}

// The name stays with the newest recording, which is the one that its user looks for.
bool Destination::set_aside(const struct statx& file) {
  std::error_code error;
  const std::filesystem::path target = canonical(path_, error);  // a link stays a link
  struct statx named = {};
  if (error || statx(AT_FDCWD, target.c_str(), 0, STATX_BASIC_STATS, &named) != 0 ||
      !is_same_file(named, file)) {
    return false;  // another process has just done this
  }
  // Making the new name first ensures that the rename replaces nothing.
  std::string kept;
  for (unsigned number = 1;; ++number) {
    kept = target.native() + "." + std::to_string(number);
    if (mknod(kept.c_str(), S_IFREG, 0) == 0) break;
    if (errno != EEXIST) return false;
  }
  if (std::rename(target.c_str(), kept.c_str()) != 0) {
    unlink(kept.c_str());
    return false;
  }
  complain(name(), "what this file held is now in " + kept);
  path_ = target;
  mode_ = file.stx_mode & 0666;
  return true;
}

void Destination::write(std::string_view bytes) {
  for (uint64_t progress_ns = monotonic_ns(); !bytes.empty();) {
    if (descriptor_ < 0) open();
    const long count = descriptor_ < 0
                           ? -EAGAIN
                           : descriptors_->call(SYS_write, descriptor_, bytes.data(), bytes.size());
    if (count > 0) {
      bytes.remove_prefix(count);
      progress_ns = monotonic_ns();
    } else if (count == 0 || count == -EAGAIN || count == -EINTR) {
      wait_for_reader(progress_ns);
    } else {
      throw std::system_error(static_cast<int>(-count), std::generic_category());
    }
  }
}

void Destination::hurry() {
  uint64_t never = 0;
  hurried_at_ns_.compare_exchange_strong(never, monotonic_ns());
}

void Destination::wait_for_reader(uint64_t since_ns) {
  if (have_program_threads_ended()) hurry();
  const uint64_t hurried_ns = hurried_at_ns_.load();
  const uint64_t deadline_ns =
      std::min(std::max(hurried_ns, since_ns) + kLongestStallNs, hurried_ns + kLongestEndingNs);
  if (hurried_ns != 0 && monotonic_ns() > deadline_ns)
    throw std::runtime_error(descriptor_ < 0 ? "it has no reader" : "its reader is too slow");
  descriptors_->is_writable(descriptor_, kPollNs);  // with no descriptor, it only sleeps
}

}  // namespace uzone::internal::trace

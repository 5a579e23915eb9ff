#include <uzone/zone/record/trace_file.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uzone/zone/text/printable.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace uzone::internal::trace {
namespace {

// Kept free below the cap: for the last record, and the notes that say what was lost.
constexpr uint64_t kClosingBytes = 1024;

// Returns -1 if another recording has the file. It is emptied only once it is ours.
int open_alone(const std::string& name) {
  const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  int error = errno;
  if (descriptor >= 0) {
    struct stat status = {};
    const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    const bool is_taken = !S_ISCHR(status.st_mode) && flock(descriptor, LOCK_EX | LOCK_NB) != 0 &&
                          errno == EWOULDBLOCK;
    if (!is_taken && (!is_regular || ftruncate(descriptor, 0) == 0)) return descriptor;
    error = errno;
    close(descriptor);
    if (is_taken) return -1;
  }
  throw std::system_error(error, std::generic_category(), "cannot record to " + printable(name));
}

}  // namespace

void complain(std::string_view file, std::string_view message) {
  std::fprintf(stderr, "uzone: %s: %s\n", printable(file).c_str(), printable(message).c_str());
}

TraceFile::TraceFile(std::string name, uint64_t cap) : name_(std::move(name)), cap_(cap) {
  const std::string pid = std::to_string(getpid());
  for (size_t at = 0; (at = name_.find("%p", at)) != std::string::npos;) name_.replace(at, 2, pid);
  while ((descriptor_ = open_alone(name_)) < 0) {
    complain(name_, "another recording has this file, so this one goes to " + name_ + "." + pid);
    name_ += "." + pid;
  }
}

bool TraceFile::make_room() {
  if (encoder_.is_due()) write_block();
  if (!refusal_ && written_ + encoder_.size() + kClosingBytes >= cap_) {
    refusal_ = Loss::size_cap;
    complain(name_, "the recording has reached its size cap; later calls are only counted");
  }
  block_end_ =
      refusal_ ? 0 : std::min<uint64_t>(Encoder::kBlockBytes, cap_ - kClosingBytes - written_);
  return !refusal_;
}

void TraceFile::note_losses() {
  for (size_t why = 0; why < kKindsOfLoss; ++why) {
    if (unnoted_[why] == 0) continue;
    if (encoder_.is_due()) write_block();
    encoder_.add(static_cast<Loss>(why), unnoted_[why]);
    noted_ += std::exchange(unnoted_[why], 0);
  }
}

// A file that has reached its cap notes the lost calls once, in case the program is killed, and
// again in finish().
void TraceFile::flush() {
  if (make_room() || !std::exchange(has_noted_cap_, true)) note_losses();
  write_block();
}

uint64_t TraceFile::finish() {
  write_block();
  note_losses();
  encoder_.add_end();
  write_block();
  close();
  return noted_;
}

void TraceFile::write_block() {
  block_end_ = 0;
  const bool is_open = written_ != 0 || write(Encoder::file_header());
  if (encoder_.empty()) return;
  const std::string_view block = encoder_.take_block();
  if (!is_open || !write(block)) lose(Loss::write_error, calls_in_block_);
  calls_in_block_ = 0;
}

bool TraceFile::write(std::string_view bytes) {
  while (refusal_ != Loss::write_error && !bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count > 0) {
      bytes.remove_prefix(count);
      written_ += count;
    } else if (errno != EINTR) {
      refusal_ = Loss::write_error;
      complain(name_, "the recording is cut short: " + std::generic_category().message(errno));
    }
  }
  return bytes.empty();
}

void TraceFile::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

}  // namespace uzone::internal::trace

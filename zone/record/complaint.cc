#include <uzone/zone/record/complaint.h>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uzone/zone/record/private_descriptors.h>
#include <uzone/zone/text/printable.h>

#include <climits>
#include <exception>
#include <optional>
#include <string>

namespace uzone::internal::trace {
namespace {

constinit std::optional<struct statx> standard_error;

std::optional<struct statx> behind_descriptor_2() {
  struct statx found = {};
  if (statx(STDERR_FILENO, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &found) != 0) return {};
  return found;
}

// Before the program's own constructors, which may open files.
[[gnu::constructor(101)]] void note_standard_error() { standard_error = behind_descriptor_2(); }

bool is_standard_error(const std::optional<struct statx>& file) {
  return file && standard_error && is_same_file(*file, *standard_error);
}

}  // namespace

void follow_standard_error() {
  const std::optional<struct statx> now = behind_descriptor_2();
  if (standard_error && now && (S_ISFIFO(now->stx_mode) || S_ISCHR(now->stx_mode)))
    standard_error = now;
}

void complain(std::string_view subject, std::string_view message) noexcept {
  constexpr long kPatienceNs = 100'000'000;
  try {
    // A pipe that is writable takes PIPE_BUF bytes at once.
    const std::string line =
        printable(std::string("uzone: ").append(subject).append(": ").append(message))
            .substr(0, PIPE_BUF - 1) +
        '\n';
    // Check and write through a copy, which the program cannot replace in between.
    PrivateDescriptors copies(STDERR_FILENO + 1);
    if (is_standard_error(copies.status(STDERR_FILENO)) &&
        copies.is_writable(STDERR_FILENO, kPatienceNs)) {
      copies.call(SYS_write, STDERR_FILENO, line.data(), line.size());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody else to tell
  }
}

}  // namespace uzone::internal::trace

// System calls are made by number. Through libc, a sanitizer would take these descriptors for the
// program's own.
#include <uzone/zone/record/private_descriptors.h>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uzone/percpu/futex.h>
#include <uzone/zone/record/writer_thread.h>

#include <cerrno>

namespace uzone::internal::trace {
namespace {

// Returns 0 or an errno. close_range() came with Linux 5.9, and containers often forbid unshare().
int leave_shared_table(unsigned copies) {
  if (syscall(SYS_close_range, copies, ~0U, CLOSE_RANGE_UNSHARE) == 0) return 0;
  if (unshare(CLONE_FILES) != 0) return errno;
  const long most = sysconf(_SC_OPEN_MAX);
  for (long descriptor = copies; descriptor < most; ++descriptor) syscall(SYS_close, descriptor);
  return 0;
}

}  // namespace

PrivateDescriptors::PrivateDescriptors(unsigned copies)
    : thread_(start_recorder_thread("uzone-file", [this, copies] { serve(copies); })) {
  wait_out(kThread);
}

PrivateDescriptors::~PrivateDescriptors() {
  turn_.store(kEnd);
  futex_wake_one(turn_);
  thread_.join();
}

std::optional<struct statx> PrivateDescriptors::status(long descriptor) {
  struct statx found = {};
  if (call(SYS_statx, descriptor, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &found) != 0) return {};
  return found;
}

bool PrivateDescriptors::is_writable(long descriptor, long ns) {
  pollfd wanted = {.fd = static_cast<int>(descriptor), .events = POLLOUT, .revents = 0};
  timespec timeout = {.tv_sec = 0, .tv_nsec = ns};
  return call(SYS_ppoll, &wanted, 1, &timeout) == 1;
}

long PrivateDescriptors::perform(const Call& call) {
  call_ = call;
  pass(kThread);
  return result_;
}

void PrivateDescriptors::serve(unsigned copies) {
  error_ = leave_shared_table(copies);
  while (pass(kOwner) != kEnd) {
    result_ = syscall(call_[0], call_[1], call_[2], call_[3], call_[4], call_[5]);
    if (result_ < 0) result_ = -errno;
  }
}

PrivateDescriptors::Turn PrivateDescriptors::pass(Turn to) {
  turn_.store(to);
  futex_wake_one(turn_);
  return wait_out(to);
}

PrivateDescriptors::Turn PrivateDescriptors::wait_out(Turn turn) {
  while (turn_.load() == turn) futex_wait(turn_, turn);
  return static_cast<Turn>(turn_.load());
}

}  // namespace uzone::internal::trace

#include <uzone/zone/record/writer_thread.h>

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

namespace uzone::internal::trace {
namespace {

// Blocks all signals for a scope, so that a thread started in it inherits the mask. Then the
// program's signals never go to the writer, and a closed pipe cannot kill the program.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

// Gives the thread ordinary scheduling. If its creator is pinned to one CPU, it probably polls
// there, so the thread gets the CPUs of the parent process instead: usually the housekeeping ones.
void stand_aside(pthread_t thread) {
  const sched_param ordinary = {};
  pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1 &&
      sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0) {
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  }
}

}  // namespace

std::thread start_writer_thread(std::function<void()> work) {
  const SignalsBlocked blocked;
  std::thread thread(std::move(work));
  pthread_setname_np(thread.native_handle(), "uzone-record");
  stand_aside(thread.native_handle());
  return thread;
}

// A main thread that has called pthread_exit stays as a zombie. So look for a zombie main thread
// and a total of two.
bool is_last_thread() {
  char text[4096] = {};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_read = read(file, text, sizeof text - 1) > 0;
  close(file);
  return is_read && std::strstr(text, "\nState:\tZ") != nullptr &&
         std::strstr(text, "\nThreads:\t2\n") != nullptr;
}

}  // namespace uzone::internal::trace

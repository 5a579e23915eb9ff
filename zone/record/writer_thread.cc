#include <uzone/zone/record/writer_thread.h>

#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace uzone::internal::trace {
namespace {

// Blocks all signals for a scope, so that a thread started in it inherits the mask. Then the
// program's signals never go to it, and a closed pipe cannot kill the program.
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

std::thread start_recorder_thread(const char* name, std::function<void()> work) {
  const SignalsBlocked blocked;
  // The thread names itself, since naming another takes a descriptor of the program's.
  std::thread thread([name, work = std::move(work)] {
    pthread_setname_np(pthread_self(), name);
    work();
  });
  stand_aside(thread.native_handle());
  return thread;
}

// A main thread that has called pthread_exit stays as a zombie, whose link to the program is gone.
// Neither look takes a descriptor.
bool have_program_threads_ended() {
  constexpr nlink_t kThreads = 3;  // the zombie, the writer, and the thread that holds its file
  struct stat threads = {};
  char letter = 0;
  return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 2 + kThreads &&
         readlink("/proc/self/exe", &letter, 1) < 0 && errno == ENOENT;
}

}  // namespace uzone::internal::trace

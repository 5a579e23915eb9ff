#include <uzone/percpu/fork.h>

namespace uzone::internal {

// The thread may hold the lock already: it forks from a hook, or two zones share the lock. Once a
// lock has been passed in the child, it is free or bears the thread's new number.
bool Fork::pass(Mutex& mutex, Step taken_at, bool is_outer) const {
  const uint32_t word = mutex.word_.load(std::memory_order_relaxed);
  const ThreadId holder = word & Mutex::kHolder;
  if (step == taken_at) {
    const uint32_t as = thread_ | Mutex::kForFork;
    if (!is_own(holder) && !mutex.take(as))
      mutex.wait_and_take(as, is_outer ? deadline() : Mutex::Clock::time_point::max());
  } else if (has_taken(mutex) && (step == Step::parent || step == Step::child)) {
    mutex.unlock();
  } else if (step == Step::child && word != 0 && holder != this_thread_id()) {
    mutex.word_.store(is_own(holder) ? this_thread_id() : 0);
    return !is_own(holder);
  }
  return false;
}

}  // namespace uzone::internal

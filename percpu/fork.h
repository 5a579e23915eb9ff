// How the library gets through a fork. The child has only the thread that forked, so it must
// inherit no lock of another thread's, and nothing half changed.
//
// Each class with locks has one function, at_fork(Fork&), which names them in their lock order. It
// is called once for each step below. Every CPU is fenced before `settle`, and before `freeze`.
//
// A *leaf* lock is never held while a user's hook runs. The fork waits for it, so what it guards is
// whole in the child. An *outer* lock may be held in a hook, which may itself be waiting for the
// thread that forks. The fork waits for those only until a deadline. The child then breaks the
// lock, and whatever its holder had in hand is lost, like the items that the thread had allocated.
#pragma once

#include <uzone/percpu/mutex.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace uzone::internal {

class Fork {
 public:
  enum class Step : uint8_t {
    pause,   // keep new misses off the CPUs' caches
    settle,  // take the outer locks, and wait for the misses under way
    freeze,  // take the leaf locks
    parent,  // let everything go
    child,   // the same, and break the locks of the threads that are gone
    tidy,    // in the child, once all locks are free: take back what those threads had cached
  };

  // For a wait that begins now. One thread in a hook must not use up the time of all the others.
  Mutex::Clock::time_point deadline() const {
    return std::max(deadline_, Mutex::Clock::now() + kLeastPatience);
  }
  // Whether `thread` is the one that forks, by its number in the parent.
  bool is_own(ThreadId thread) const { return thread == thread_; }

  // True, in the step `child`, if the lock had to be broken.
  bool outer(Mutex& mutex, Step taken_at = Step::settle) const {
    return pass(mutex, taken_at, true);
  }
  bool has_taken(const Mutex& mutex) const {
    const uint32_t word = mutex.word_.load(std::memory_order_relaxed);
    return (word & ~Mutex::kAwaited) == (thread_ | Mutex::kForFork);
  }
  // `taken_at` is for a leaf that guards a list which at_fork() walks.
  void leaf(Mutex& mutex, Step taken_at = Step::freeze) const { pass(mutex, taken_at, false); }

  Step step = Step::pause;

 private:
  static constexpr std::chrono::milliseconds kPatience{200};
  static constexpr std::chrono::milliseconds kLeastPatience{5};

  bool pass(Mutex& mutex, Step taken_at, bool is_outer) const;

  ThreadId thread_ = this_thread_id();
  Mutex::Clock::time_point deadline_ = Mutex::Clock::now() + kPatience;
};

}  // namespace uzone::internal

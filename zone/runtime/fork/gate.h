// Keeps deferred frees out of the way while the process forks.
//
// liburcu's own fork handler waits for its threads, and may run while ours holds the zones' locks.
// So a callback must neither wait here nor be inside a zone. And the child must not inherit the
// lock that liburcu holds while a caller waits for a grace period.
#pragma once

#include <uzone/percpu/fork.h>

namespace uzone::internal {

// An RCU callback holds a ForkGate while it works on a zone, and so does a wait for a grace period.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();

  // False during a fork. The callback must then leave the zone alone, and queue itself again.
  bool passed() const { return passed_; }

  // Call this before a fork. It returns once no other thread holds a ForkGate, or time is up.
  static void close(const Fork& fork);
  static void reopen_in_parent();
  static void reopen_in_child();

 private:
  bool passed_;
};

}  // namespace uzone::internal

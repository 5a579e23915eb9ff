// The library's pthread_atfork handlers. They take every zone through the steps of percpu/fork.h.
#pragma once

#include <uzone/percpu/mutex.h>

#include <list>

namespace uzone::internal {

// Call this once.
void register_fork_handlers();

// A leaf lock that belongs to no zone. A fork waits for it.
class ForkSafeMutex : public Mutex {
 public:
  ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();

 private:
  std::list<Mutex*>::iterator place_;
};

}  // namespace uzone::internal

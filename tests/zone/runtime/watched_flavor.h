// liburcu's memb flavour, with its calls counted and its grace periods shown to ThreadSanitizer.
#pragma once

#include <urcu/urcu-memb.h>

#include <atomic>
#include <cstddef>

namespace uzone::test {

const rcu_flavor_struct& watched_flavor();

inline std::atomic<size_t> callbacks_queued = 0;
inline std::atomic<size_t> grace_periods_awaited = 0;

// Registers the calling thread for as long as it lives.
class RcuThread {
 public:
  explicit RcuThread(const rcu_flavor_struct& flavor = watched_flavor()) : flavor_(flavor) {
    flavor_.register_thread();
  }
  RcuThread(const RcuThread&) = delete;
  RcuThread& operator=(const RcuThread&) = delete;
  ~RcuThread() { flavor_.unregister_thread(); }

 private:
  const rcu_flavor_struct& flavor_;
};

}  // namespace uzone::test

// An RCU flavour with no readers and no thread: a callback runs when the test says so.
#pragma once

#include <urcu/urcu-memb.h>

#include <deque>
#include <functional>
#include <utility>

namespace uzone::test {

// The test's threads take turns, so this needs no lock.
inline std::deque<std::function<void()>> callbacks;

inline rcu_flavor_struct manual_flavor() {
  rcu_flavor_struct flavor = {};
  flavor.read_ongoing = [] { return 0; };
  flavor.update_synchronize_rcu = [] {};
  flavor.update_call_rcu = [](rcu_head* head, void (*function)(rcu_head*)) {
    callbacks.emplace_back([=] { function(head); });
  };
  return flavor;
}

inline void run_next_callback() {
  const std::function<void()> callback = std::move(callbacks.front());
  callbacks.pop_front();
  callback();
}

}  // namespace uzone::test

// What the tests of a whole process share.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <latch>
#include <thread>

#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

// An assertion for a forked child, which cannot reach Criterion.
#define CHILD_ASSERT(condition) \
  ((condition) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

namespace uzone::test {

// A suite's init. It outlasts the alarm of a child, whose failure says more.
inline void fail_if_hung() { alarm(40); }

inline void assert_child_passes(const std::function<void()>& body) {
  const Ending ending = in_child(body);
  cr_assert_eq(ending.status, 0, "the child's status is %#x: %s", ending.status,
               ending.errors.c_str());
}

// Before GCC 14, a child inherits the locks of ASan's malloc as they are.
inline void skip_under_asan_for_its_locks() {
  if (kAsan) cr_skip_test("ASan's malloc is not safe in the child of a busy parent");
}

// It never gives up: the alarm ends a test that hangs.
inline void await(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

// A thread that runs `body`, and stays where that calls park() until this object ends.
class Parked {
 public:
  using Park = std::function<void()>;

  explicit Parked(const std::function<void(const Park& park)>& body)
      : thread_([this, body] {
          body([this] {
            parked_.count_down();
            released_.wait();
          });
        }) {
    parked_.wait();
  }
  ~Parked() { released_.count_down(); }

 private:
  std::latch parked_{1};
  std::latch released_{1};
  std::jthread thread_;
};

}  // namespace uzone::test

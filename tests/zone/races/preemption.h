// Stops a thread at a chosen point inside the library, so that a race goes the same way every time.
// The linker sends the library's mutex and memory calls here: the code under test is the code that
// ships.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace uzone::test {

class Preemption {
 public:
  enum class Point : uint8_t {
    before_lock,        // it is about to lock a mutex, or to try to
    before_blocking,    // it is about to wait for a mutex that another thread holds
    after_last_unlock,  // it has unlocked a mutex, and now holds none
    before_mmap,
    before_munmap,
    before_madvise,
  };

  // `meanwhile` is what other threads do while this one is stopped.
  Preemption(Point point, std::function<void()> meanwhile)
      : point_(point), meanwhile_(std::move(meanwhile)) {}
  Preemption(const Preemption&) = delete;
  Preemption& operator=(const Preemption&) = delete;
  ~Preemption();

  // The calling thread stops once, when it next comes to the point. It has one armed at a time.
  void arm();
  bool happened() const { return happened_; }

  // The wrapped mutex and memory calls report each point through this.
  static void reach(Point point);

 private:
  const Point point_;
  const std::function<void()> meanwhile_;
  bool happened_ = false;
};

}  // namespace uzone::test

// A timer's signals to one thread. The handler allocates and frees, and at times moves the thread
// to another CPU, wherever in the library it has been stopped.
#pragma once

#include <ctime>

#include "tests/stress/world.h"

namespace uzone::stress {

class Interrupts {
 public:
  // Once, before any is made.
  static void install();
  // Block signals while sleeping for items: one would wake the sleeper, and so hide a lost wake-up.
  static void block(bool blocked);

  Interrupts(World& world, uint64_t first_stamp);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

 private:
  static void handle(int signal);
  void allocate_and_free();

  World& world_;
  uint64_t stamp_;
  uint64_t signals_ = 0;
  Owned held_;  // from one signal to the next
  timer_t timer_ = {};
};

}  // namespace uzone::stress

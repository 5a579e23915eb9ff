// Turns off thread cancellation wherever the library calls other code: a user's callback, liburcu
// or stdio.
#pragma once

#include <pthread.h>

namespace uzone::internal {

// As with malloc, a thread is never cancelled inside a call, whatever a hook does.
class NoCancellation {
 public:
  explicit NoCancellation(bool needed = true) : needed_(needed) {
    if (needed_) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
  }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation() {
    if (needed_) pthread_setcancelstate(before_, nullptr);
  }

 private:
  const bool needed_;
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace uzone::internal

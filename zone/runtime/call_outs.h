// What must hold while the library runs a user's functions, or liburcu's.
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

// A stretch in which a zone may run hooks with its locks held, and those may call other zones.
class LockedHooks {
 public:
  explicit LockedHooks(bool needed);
  LockedHooks(const LockedHooks&) = delete;
  LockedHooks& operator=(const LockedHooks&) = delete;
  ~LockedHooks();

  // Calls hook(context) once this thread is in no such stretch: at once, as a rule.
  static void call_unlocked(void (*hook)(void* context), void* context);

 private:
  const bool needed_;
  NoCancellation guard_;
};

}  // namespace uzone::internal

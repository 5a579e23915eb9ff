// Keeps on_limit, which may call any zone, from running under a zone's locks.
#pragma once

#include <uzone/zone/cache/no_cancellation.h>

namespace uzone::internal {

// A stretch in which a zone may run hooks with its locks held, and those may call other zones.
class LockedHooks {
 public:
  explicit LockedHooks(bool needed);
  LockedHooks(const LockedHooks&) = delete;
  LockedHooks& operator=(const LockedHooks&) = delete;
  ~LockedHooks();

  // Calls a zone's hook(context) once this thread is in no such stretch: at once, as a rule.
  static void call_unlocked(const void* zone, void (*hook)(void* context), void* context);
  // For the innermost stretch, at a point where it holds no lock, such as before a sleep.
  static void pause();
  // For a zone that is going.
  static void forget(const void* zone);

 private:
  const bool needed_;
  NoCancellation guard_;
};

}  // namespace uzone::internal

// Keeps on_limit, which may call any zone, from running under a zone's locks.
#pragma once

#include <uzone/zone/cache/no_cancellation.h>

#include <cstddef>

namespace uzone::internal {

// Marks a *stretch* of code in which a zone may run callbacks, such as init, with its locks held.
// Those callbacks may call other zones, whose on_limit must then be put off.
class LockedHooks {
 public:
  explicit LockedHooks(bool needed);
  LockedHooks(const LockedHooks&) = delete;
  LockedHooks& operator=(const LockedHooks&) = delete;
  ~LockedHooks();

  // Calls hook(context) at once, or if this thread is inside a stretch, when the outermost one
  // ends.
  static void call_unlocked(const void* zone, void (*hook)(void* context), void* context);
  // How many stretches this thread is inside.
  static size_t depth();
  // Runs the postponed hooks now, unless an outer stretch is open too. Call it only where the
  // current stretch holds no lock, such as before a sleep.
  static void pause();
  // Drops the postponed calls of a zone that is being destroyed.
  static void forget(const void* zone);

 private:
  const bool needed_;
  NoCancellation guard_;
};

}  // namespace uzone::internal

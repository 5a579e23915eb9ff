// Keeps on_limit, which may call any zone, from running under a zone's locks.
#pragma once

#include <uzone/zone/cache/no_cancellation.h>

#include <atomic>

namespace uzone::internal {

// Marks a *stretch* of code in which a zone may run callbacks, such as init, with its locks held.
// Those callbacks may call other zones, whose on_limit must then be put off.
class LockedHooks {
 public:
  // `stalls` is the zone's count of the Stalls inside its stretches.
  LockedHooks(bool needed, std::atomic<int>& stalls);
  LockedHooks(const LockedHooks&) = delete;
  LockedHooks& operator=(const LockedHooks&) = delete;
  ~LockedHooks();

  // Calls hook(context) at once, or if this thread is inside a stretch, when the outermost one
  // ends.
  static void call_unlocked(const void* zone, void (*hook)(void* context), void* context);
  // Runs the postponed hooks now, unless an outer stretch is open too. Call it only where the
  // current stretch holds no lock, such as before a sleep.
  static void pause();
  // Drops the postponed calls of a zone that is being destroyed.
  static void forget(const void* zone);

  // Marks a wait for items. The stretches around it may hold their zones' locks for as long.
  class Stall {
   public:
    // `has_own` says that the innermost stretch is that of the zone which waits, and holds no lock.
    explicit Stall(bool has_own);
    Stall(const Stall&) = delete;
    Stall& operator=(const Stall&) = delete;
    ~Stall() { count(-1); }

    bool holds_locks() const { return first_ != nullptr; }

   private:
    void count(int change);

    LockedHooks* const first_;
  };

 private:
  const bool needed_;
  std::atomic<int>& stalls_;
  LockedHooks* outer_ = nullptr;
  NoCancellation guard_;
};

}  // namespace uzone::internal

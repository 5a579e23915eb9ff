// Keeps liburcu's threads out of the zones while the process forks, so that the child inherits no
// lock of theirs. A callback never waits here, since liburcu's own fork handler waits for it.
#pragma once

namespace uzone::internal {

// An RCU callback holds a ForkGate for as long as it works on a zone.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();

  // False during a fork. The callback must then leave the zone alone, and queue itself again.
  bool passed() const { return passed_; }

  // Call this before a fork. It returns once no other thread holds a ForkGate.
  static void close();
  static void reopen_in_parent();
  static void reopen_in_child();

 private:
  bool passed_;
};

}  // namespace uzone::internal

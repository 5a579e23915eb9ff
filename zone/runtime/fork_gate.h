// Keeps liburcu's threads out of the zones while the process forks, so that the child inherits no
// lock of theirs. A callback never waits here, since liburcu's own fork handler waits for it.
#pragma once

namespace uzone::internal {

// A callback holds one for as long as it works on a zone.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();

  // If not, the callback must leave the zone alone, and come again.
  bool passed() const { return passed_; }

  // Returns once no other thread is inside.
  static void close();
  static void reopen_in_parent();
  static void reopen_in_child();

 private:
  bool passed_;
};

}  // namespace uzone::internal

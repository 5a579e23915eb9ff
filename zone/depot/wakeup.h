// Lets threads sleep until items may have come free, at the cost of one load while none does.
//
// A sleeper enters, then repeats: take a ticket, look for items, sleep on the ticket. Whoever frees
// items signals afterwards. The depot's lock orders the look and the free, so either the sleeper
// finds the items or the signal finds the sleeper and spoils its ticket.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace uzone::internal {

class Wakeup {
 public:
  void enter() { sleepers_.fetch_add(1); }
  void leave() { sleepers_.fetch_sub(1); }
  bool has_sleepers() const { return sleepers_.load() != 0; }

  uint32_t ticket() const { return signals_.load(); }
  // May return early.
  void sleep(uint32_t ticket, std::chrono::nanoseconds timeout);

  void signal() {
    if (has_sleepers()) [[unlikely]] {
      signal_slow();
    }
  }

 private:
  void signal_slow();

  std::atomic<uint32_t> sleepers_ = 0;
  std::atomic<uint32_t> signals_ = 0;
};

}  // namespace uzone::internal

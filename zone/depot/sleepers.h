// The threads that wait for a depot's items, oldest first. While there are none, a free pays one
// load.
//
// A sleeper repeats these steps: rearm(), look for items, wake(), sleep(). A thread that frees
// items calls wake() too. The depot's locks put the look and the free in order, so the sleeper
// either finds the items or is woken.
//
// wake() wakes only as many sleepers as the free items can serve. The items that a woken sleeper
// wants count as *promised*, until it rearms or leaves. The next wake() then offers whatever it did
// not take to the others. A promise keeps no other call from taking the items. Only the oldest
// sleeper's *claim* does that, and fairness.h says when it makes one.
#pragma once

#include <uzone/percpu/fork.h>
#include <uzone/percpu/mutex.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace uzone::internal {

// What a depot could give now.
struct FreeItems {
  size_t in_depot = 0;
  size_t importable = 0;  // how many more the limit allows the depot to import
  size_t excess = 0;      // over a lowered limit
  size_t reserve = 0;
  size_t claimed = 0;  // by a sleeper other than the caller

  size_t count(bool source_works, bool use_reserve) const {
    const size_t all = in_depot + (source_works ? importable : 0);
    const size_t withheld = excess + claimed + (use_reserve ? 0 : reserve);
    return all > withheld ? all - withheld : 0;
  }
};

class Sleepers;

// One waiting thread. It is in the list from its construction to its destruction. Call wake() after
// each, and after a change of its claim.
class Sleeper {
 public:
  Sleeper(Sleepers& all, size_t wanted, bool use_reserve);
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper();

  // Returns whether it is the oldest.
  bool rearm();
  // Set this once an import has failed. The sleeper then retries the source on a timer, and is
  // woken only for items that are in the depot.
  void set_polling(bool polling) { polling_.store(polling, std::memory_order_relaxed); }
  // Whether it claims its items, for as long as it is the oldest. At first only a sleeper that
  // wants one item does.
  void set_claims(bool claims) { claims_.store(claims, std::memory_order_relaxed); }
  // May return early.
  void sleep(std::chrono::nanoseconds timeout);

  const size_t wanted;
  const bool use_reserve;

 private:
  friend class Sleepers;

  Sleepers& all_;
  ThreadId thread_ = this_thread_id();
  std::atomic<bool> polling_ = false;
  std::atomic<bool> claims_;
  std::atomic<uint32_t> woken_ = 0;
  Sleeper* older_ = nullptr;
  Sleeper* newer_ = nullptr;
};

class Sleepers {
 public:
  bool any() const { return count_.load() != 0; }

  // `look` may take the depot's locks. It must call claimant() under them, to bring the depot's
  // claim up to date, and return the FreeItems that there would be with no claim.
  template <class Look>
  void wake(Look look) {
    const std::lock_guard lock(mutex_);
    wake_for(look());
  }
  void wake_all();
  // The sleeper that has a claim, or null. Requires the mutex.
  Sleeper* claimant() const;

  void at_fork(const Fork& fork);

 private:
  friend class Sleeper;

  // These require mutex_.
  void wake_for(const FreeItems& free);
  void wake_one(Sleeper& sleeper);
  void drop_promise(Sleeper& sleeper);
  void remove(Sleeper& sleeper);

  std::atomic<size_t> count_ = 0;
  Mutex mutex_;
  Sleeper* oldest_ = nullptr;
  Sleeper* newest_ = nullptr;
  size_t promised_ = 0;
};

}  // namespace uzone::internal

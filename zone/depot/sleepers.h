// The threads that wait for a depot's items, oldest first. While there are none, a free pays one
// load.
//
// A sleeper repeats these steps: rearm(), look for items, wake(), sleep(). A thread that frees
// items calls wake() too. The depot's locks put the look and the free in order, so the sleeper
// either finds the items or is woken.
//
// wake() wakes only as many sleepers as the free items can serve. A woken sleeper has a claim on
// the items that it wants, until it rearms or leaves. The next wake() then offers whatever it did
// not take to the others.
#pragma once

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

  size_t count(bool source_works, bool use_reserve) const {
    const size_t all = in_depot + (source_works ? importable : 0);
    const size_t withheld = excess + (use_reserve ? 0 : reserve);
    return all > withheld ? all - withheld : 0;
  }
};

class Sleepers {
 public:
  // One waiting thread. It is in the list from its construction to its destruction.
  class Sleeper {
   public:
    Sleeper(Sleepers& all, size_t wanted, bool use_reserve);
    Sleeper(const Sleeper&) = delete;
    Sleeper& operator=(const Sleeper&) = delete;
    ~Sleeper();

    void rearm();
    // Set this once an import has failed. The sleeper then retries the source on a timer, and is
    // woken only for items that are in the depot.
    void set_polling(bool polling) { polling_.store(polling, std::memory_order_relaxed); }
    // May return early.
    void sleep(std::chrono::nanoseconds timeout);

   private:
    friend class Sleepers;

    Sleepers& all_;
    const size_t wanted_;
    const bool use_reserve_;
    std::atomic<bool> polling_ = false;
    std::atomic<uint32_t> woken_ = 0;
    Sleeper* older_ = nullptr;
    Sleeper* newer_ = nullptr;
  };

  bool any() const { return count_.load() != 0; }

  // `look` returns FreeItems, and may take the depot's locks.
  template <class Look>
  void wake(Look look) {
    const std::lock_guard lock(mutex_);
    wake_for(look());
  }
  void wake_all();

 private:
  // These require mutex_.
  void wake_for(const FreeItems& free);
  void wake_one(Sleeper& sleeper);
  void drop_claim(Sleeper& sleeper);

  std::atomic<size_t> count_ = 0;
  std::mutex mutex_;
  Sleeper* oldest_ = nullptr;
  Sleeper* newest_ = nullptr;
  size_t claimed_ = 0;
};

}  // namespace uzone::internal

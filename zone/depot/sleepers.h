// The threads that wait for a depot's items, oldest first. While there are none, a free pays one
// load.
//
// A sleeper repeats: rearm, look for items, wake(), sleep. Whoever frees items calls wake() too.
// The depot's lock orders the look and the free, so either the sleeper finds the items or is woken.
//
// Only as many are woken as the items can serve. One that is woken has a claim on its share until
// it rearms or leaves, and a wake() after either passes on what it did not take.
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
  size_t importable = 0;  // as far as the limit goes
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
  // It is in the list for as long as it lives.
  class Sleeper {
   public:
    Sleeper(Sleepers& all, size_t wanted, bool use_reserve);
    Sleeper(const Sleeper&) = delete;
    Sleeper& operator=(const Sleeper&) = delete;
    ~Sleeper();

    void rearm();
    // Once the source has refused it, only items in the depot are worth waking for.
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

  // `look` returns FreeItems, and may take the depot's lock.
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

// Decides when the oldest sleeper, if it wants a bulk, claims the items that are freed.
//
// With no claim, smaller calls could take each item as it comes, and the bulk would starve. With a
// claim that never ends, a thread that needs one more item before it frees its own would wait for
// ever, and so would the bulk. So the sleeper claims once others have had as many items as it
// wants. It keeps the claim while its items go on gathering. If they stop, it lets others pass for
// a while, and is more patient the next time.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace uzone::internal {

class Fairness {
 public:
  using Time = std::chrono::nanoseconds;  // since the wait began

  // `moved` counts the items that have gone into the depot or out of it.
  Fairness(size_t wanted, uint64_t moved) : wanted_(wanted), moved_(moved) {}

  bool claims() const { return claims_; }
  Time next_review() const { return next_review_; }

  void review(Time now, uint64_t moved, size_t gathered) {
    if (now < next_review_) return;
    if (claims_ && gathered <= gathered_) {
      claims_ = false;
      moved_ = moved;
      next_review_ = now + yield_;
      patience_ = std::min(2 * patience_, kMostPatience);
      yield_ = std::min(2 * yield_, kLongestYield);
      return;
    }
    claims_ = claims_ || moved - moved_ >= 2 * wanted_;
    gathered_ = gathered;
    next_review_ = now + (claims_ ? patience_ : kWatchPeriod);
  }

 private:
  static constexpr Time kWatchPeriod = std::chrono::milliseconds(20);
  // A bulk that cannot be served refuses other calls for this long, ever more seldom. The price is
  // that it can starve where items are freed further apart than this, and taken again at once.
  static constexpr Time kMostPatience = std::chrono::milliseconds(800);
  static constexpr Time kLongestYield = std::chrono::minutes(1);

  const size_t wanted_;
  uint64_t moved_;
  size_t gathered_ = 0;
  bool claims_ = false;
  Time patience_ = std::chrono::milliseconds(50);
  Time yield_ = 4 * patience_;
  Time next_review_ = {};
};

}  // namespace uzone::internal

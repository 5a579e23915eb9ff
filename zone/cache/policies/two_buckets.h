// What the policies with two fixed buckets share. They have no bulk calls, so a bulk is served as
// single calls. Rules::make_room(miss) leaves room in the stack that frees push, and Rules may have
// an alloc_one() of its own.
#pragma once

#include <uzone/zone/cache/miss.h>

#include <utility>

namespace uzone::internal {

template <class Rules>
struct TwoBuckets : Policy {  // NOLINT(bugprone-crtp-constructor-accessibility)
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) override {
    for (size_t done = 0; done < out.size(); ++done) {
      if (rules().alloc_one(miss, out[done])) continue;
      free(miss, out.first(done));
      return false;
    }
    return true;
  }

  void free(Miss& miss, std::span<void* const> items) override {
    Stack& stack = Rules::kTraits.splits ? miss.front.other : miss.front.stack;
    for (void* item : items) {
      if (stack.full()) rules().make_room(miss);
      stack.push(item);
    }
  }

  // Tries the other bucket, then fetches a full one.
  static bool alloc_one(Miss& miss, void*& item) {
    Front& front = miss.front;
    if (front.stack.empty()) std::swap(front.stack, front.other);
    return front.stack.pop(item) || miss.refill({&item, 1}, 0, miss.size - 1);
  }

 private:
  Rules& rules() { return static_cast<Rules&>(*this); }
};

}  // namespace uzone::internal

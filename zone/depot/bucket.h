// A bucket is an array of item pointers. At any time it either holds a cache's stack or is in a
// list, such as the depot's.
#pragma once

#include <uzone/percpu/front.h>

#include <cstddef>
#include <span>

namespace uzone::internal {

inline constexpr size_t kItemsPerLine = 64 / sizeof(void*);

struct alignas(64) Bucket {
  static Bucket* behind(const Stack& stack) { return reinterpret_cast<Bucket*>(stack.bottom) - 1; }

  void** items() { return reinterpret_cast<void**>(this + 1); }
  std::span<void*> contents() { return {items() + begin, end - begin}; }
  Stack as_stack(size_t capacity, size_t size = 0) {
    return {.top = items() + size, .bottom = items(), .limit = items() + capacity};
  }

  // Meaningful only while the bucket is in a list.
  Bucket* older = nullptr;
  Bucket* newer = nullptr;
  size_t begin = 0;
  size_t end = 0;
};
static_assert(sizeof(Bucket) == 64);

class BucketList {
 public:
  Bucket* oldest() const { return oldest_; }
  Bucket* newest() const { return newest_; }

  void push(Bucket* bucket) {
    bucket->older = newest_;
    (newest_ != nullptr ? newest_->newer : oldest_) = bucket;
    newest_ = bucket;
  }

  // `bucket` must be the oldest or the newest. The new end's outward link is left stale. That saves
  // writing to a bucket which may be in another CPU's memory cache.
  void remove(Bucket* bucket) {
    if (oldest_ == newest_) {
      oldest_ = newest_ = nullptr;
    } else if (bucket == newest_) {
      newest_ = bucket->older;
    } else {
      oldest_ = bucket->newer;
    }
  }

 private:
  Bucket* oldest_ = nullptr;
  Bucket* newest_ = nullptr;
};

}  // namespace uzone::internal

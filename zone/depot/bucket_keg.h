// Where a depot's buckets come from. Every call is safe from any thread, and may call the kernel.
#pragma once

#include <uzone/slab/keg.h>
#include <uzone/zone/depot/bucket.h>

#include <new>
#include <utility>

namespace uzone::internal {

class BucketKeg {
 public:
  // For stacks that hold up to `bucket_items`.
  explicit BucketKeg(size_t bucket_items)
      : room_(bucket_items + kSlack),
        keg_(Layout(sizeof(Bucket) + room_ * sizeof(void*), alignof(Bucket), 0, Spacing::spread),
             {.small_pages_until = SIZE_MAX}) {}

  // What a bucket really holds: more than a stack's capacity, so that a full stack and the call
  // that overflowed it travel as one bucket.
  size_t room() const { return room_; }

  size_t bytes() const { return keg_.counts().bytes; }

  // A chain through `older`. It is shorter when memory is short.
  Bucket* make(size_t count) {
    Bucket* chain = nullptr;
    for (void* memory = nullptr; count != 0 && keg_.take({&memory, 1}) != 0; --count)
      chain = new (memory) Bucket{.older = chain};
    return chain;
  }

  void free(Bucket* chain) {
    while (chain != nullptr) {
      void* memory = std::exchange(chain, chain->older);
      keg_.put({&memory, 1});
    }
  }

  // Gives the kernel the pages of the buckets that were freed.
  void trim() {
    keg_.trim();
    keg_.purge();
  }

  void at_fork(const Fork& fork) { keg_.at_fork(fork); }

 private:
  static constexpr size_t kSlack = 1 + 64;  // a slot's item and a driver's largest usual burst

  const size_t room_;
  Keg keg_;
};

}  // namespace uzone::internal

#include "sim/engine/limits/virtual_cache.h"

#include <uzone/zone/depot/bucket.h>

#include <algorithm>
#include <new>

namespace zonesim {
namespace {

using uzone::internal::Bucket;
using uzone::internal::Front;
using Stacks = std::array<uzone::internal::Stack, 3>;

void set_stacks(Front& front, const Stacks& stacks) {
  front.stack = stacks[0];
  front.other = stacks[1];
  front.cross = stacks[2].bottom;
}

}  // namespace

// Its items go back to the depot, as those of any cache do.
VirtualCache::~VirtualCache() try {
  if (cache_ != nullptr) unpack();
} catch (const std::bad_alloc&) {
  return;  // they are only numbers, and the zone is ending too
}

void VirtualCache::flush() {
  unpack();
  cache_->flush();
}

void VirtualCache::pack_buckets() {
  constexpr size_t kLeastWork = 256;
  constexpr size_t kMostRuns = 128;  // which take as much memory as the usual half-filled bucket
  Front& front = cache_->front();
  if (front.stack.bottom == nullptr) return;
  work_left_ -= std::min<size_t>(work_left_, std::max(cache_->cached(), kLeastWork));
  const Stacks stacks = {
      front.stack, front.other,
      uzone::internal::Stack{front.cross + front.cross_size, front.cross, front.cross}};
  runs_.clear();
  for (const auto& stack : stacks) {
    for (void** at = stack.bottom; at != stack.top && runs_.size() <= kMostRuns;) {
      void** const end = std::find_if(at, stack.top, [&](void* item) { return item != *at; });
      runs_.push_back({*at, static_cast<uint32_t>(end - at)});
      at = end;
    }
  }
  if (work_left_ == 0 || runs_.size() > kMostRuns) {
    work_left_ = 0;
    runs_ = std::vector<Run>();
    return;
  }
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (stacks[i].bottom == nullptr) continue;
    stacks_[i] = {static_cast<uint32_t>(stacks[i].size()),
                  static_cast<uint32_t>(stacks[i].capacity()), true};
    depot_->recycle(Bucket::behind(stacks[i]));
  }
  set_stacks(front, {});
}

void VirtualCache::unpack_buckets() {
  Stacks stacks;
  auto run = runs_.begin();
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (!stacks_[i].has_bucket) continue;
    Bucket* const bucket = depot_->new_bucket();
    if (bucket == nullptr) throw std::bad_alloc();
    auto& stack = stacks[i] = bucket->as_stack(stacks_[i].capacity);
    for (; stack.size() < stacks_[i].size; ++run)
      stack.top = std::fill_n(stack.top, run->count, run->item);
  }
  set_stacks(cache_->front(), stacks);
  stacks_ = {};
}

}  // namespace zonesim

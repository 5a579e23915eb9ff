#include <uzone/zone/depot/bucket_store.h>

#include <algorithm>
#include <utility>

namespace uzone::internal {

void BucketStore::take(std::span<void*> out, Stack& stack, size_t spare) {
  UZONE_ASSERT(out.size() + spare <= size_ && stack.empty());
  const size_t wanted = out.size() + spare;
  Bucket* next = order_ == DepotOrder::lifo ? buckets_.newest() : buckets_.oldest();
  // Prefetch where the caller's items probably lie, so that they load together with the bucket's
  // header and not after it.
  if (spare != 0 && wanted <= bucket_room_) {
    for (size_t i = spare; i < wanted; i += kItemsPerLine) __builtin_prefetch(next->items() + i);
  }
  if (spare == 0 || next->begin != 0 || next->end > wanted || next->end * 2 < spare) {
    copy_out(out, order_);
    copy_out({stack.bottom, spare}, order_);
    stack.top = stack.bottom + spare;
    return;
  }
  buckets_.remove(next);
  set_size(size_ - next->end);
  recycle(Bucket::behind(stack));
  stack = next->as_stack(stack.capacity(), next->end);
  if (stack.size() > spare) {
    const size_t surplus = stack.size() - spare;
    stack.pop_bulk(out.first(surplus));
    out = out.subspan(surplus);
  }
  copy_out(out, order_);
  copy_out({stack.top, spare - stack.size()}, order_);
  stack.top = stack.bottom + spare;
}

void BucketStore::copy_out(std::span<void*> out, DepotOrder order) {
  set_size(size_ - out.size());
  while (!out.empty()) {
    Bucket* bucket = order == DepotOrder::lifo ? buckets_.newest() : buckets_.oldest();
    const size_t count = std::min(out.size(), bucket->end - bucket->begin);
    if (order == DepotOrder::lifo) {
      bucket->end -= count;
      copy_items(out.last(count).data(), bucket->items() + bucket->end, count);
      out = out.first(out.size() - count);
    } else {
      copy_items(out.data(), bucket->items() + bucket->begin, count);
      bucket->begin += count;
      out = out.subspan(count);
    }
    if (bucket->begin == bucket->end) {
      buckets_.remove(bucket);
      recycle(bucket);
    }
  }
}

bool BucketStore::exchange(Stack& stack, size_t count) {
  if (count * 2 < bucket_room_) return false;
  Bucket* kept = new_bucket();
  if (kept == nullptr) return false;
  const size_t rest = stack.size() - count;
  copy_items(kept->items(), stack.bottom + count, rest);
  Bucket* full = Bucket::behind(stack);
  full->begin = 0;
  full->end = count;
  push(full);
  stack = kept->as_stack(stack.capacity(), rest);
  return true;
}

size_t BucketStore::copy_in(std::span<void* const> items) {
  size_t taken = 0;
  while (taken < items.size()) {
    Bucket* bucket = buckets_.newest();
    if (bucket == nullptr || bucket->end == bucket_room_) {
      bucket = new_bucket();
      if (bucket == nullptr) break;
      bucket->begin = bucket->end = 0;
      buckets_.push(bucket);
    }
    const size_t count = std::min(items.size() - taken, bucket_room_ - bucket->end);
    copy_items(bucket->items() + bucket->end, items.data() + taken, count);
    bucket->end += count;
    taken += count;
  }
  set_size(size_ + taken);
  return taken;
}

size_t BucketStore::count_items() const {
  size_t count = 0;
  for (Bucket* bucket = buckets_.oldest(); bucket != nullptr;
       bucket = bucket == buckets_.newest() ? nullptr : bucket->newer) {
    count += bucket->contents().size();
  }
  return count;
}

void BucketStore::push(Bucket* bucket) {
  buckets_.push(bucket);
  set_size(size_ + bucket->contents().size());
}

Bucket* BucketStore::new_bucket() {
  for (Bucket*& ready : ready_) {
    if (ready != nullptr) return std::exchange(ready, nullptr);
  }
  if (spare_ == nullptr) return nullptr;
  set_spares(spares_ - 1);
  return std::exchange(spare_, spare_->older);
}

void BucketStore::recycle(Bucket* bucket) {
  for (Bucket*& ready : ready_) {
    if (ready != nullptr) continue;
    ready = bucket;
    return;
  }
  list_spare(bucket);
}

void BucketStore::list_spare(Bucket* bucket) {
  bucket->older = std::exchange(spare_, bucket);
  set_spares(spares_ + 1);
}

void BucketStore::add_spares(Bucket* chain) {
  while (chain != nullptr) list_spare(std::exchange(chain, chain->older));
}

Bucket* BucketStore::detach_spares(size_t count) {
  set_spares(spares_ - count);
  Bucket* chain = nullptr;
  for (; count != 0; --count) {
    Bucket* const bucket = std::exchange(spare_, spare_->older);
    bucket->older = std::exchange(chain, bucket);
  }
  return chain;
}

Bucket* BucketStore::detach_all_spares() {
  for (Bucket* ready : std::exchange(ready_, {})) {
    if (ready != nullptr) list_spare(ready);
  }
  set_spares(0);
  return std::exchange(spare_, nullptr);
}

}  // namespace uzone::internal

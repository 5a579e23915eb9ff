// The items given to Zone::adopt that are not in the zone's depot or caches, or live. They take the
// place of a keg. Every call is safe from any thread.
#pragma once

#include <uzone/percpu/fork.h>
#include <uzone/percpu/mutex.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <span>
#include <vector>

namespace uzone::internal {

class AdoptedItems {
 public:
  // False if there would be more than `most` in all, or when out of memory.
  bool add(std::span<void* const> items, size_t most) noexcept {
    const std::lock_guard lock(mutex_);
    const size_t total = total_ + items.size();
    if (total > most) return false;
    try {
      if (total > idle_.capacity()) idle_.reserve(std::max(total, 2 * total_));
    } catch (const std::bad_alloc&) {
      return false;
    }
    total_ = total;
    idle_.insert(idle_.end(), items.begin(), items.end());
    return true;
  }

  size_t total() const {
    const std::lock_guard lock(mutex_);
    return total_;
  }

  size_t take(std::span<void*> out) {
    const std::lock_guard lock(mutex_);
    const size_t count = std::min(out.size(), idle_.size());
    std::copy_n(idle_.rbegin(), count, out.begin());
    idle_.resize(idle_.size() - count);
    return count;
  }

  void put(std::span<void* const> items) {
    const std::lock_guard lock(mutex_);
    idle_.insert(idle_.end(), items.begin(), items.end());
  }

  void at_fork(const Fork& fork) { fork.leaf(mutex_); }

 private:
  mutable Mutex mutex_;
  std::vector<void*> idle_;  // has room for them all, so that put() cannot fail
  size_t total_ = 0;
};

}  // namespace uzone::internal

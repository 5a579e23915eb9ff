// Searching, splitting, growing and coalescing.
#include "sim/commands/study/aligned_heap/heap/heap.h"

#include <algorithm>
#include <stdexcept>

namespace zonesim::heap {

Heap::Heap(std::span<std::byte> memory, Search search)
    : base_(memory.data()), capacity_(memory.size() / kWord * kWord), search_(search) {
  if (memory.size() < kTagBytes || memory.size() > UINT32_MAX ||
      reinterpret_cast<uintptr_t>(base_) % kWord != 0) {
    throw std::invalid_argument("a heap needs from 8 bytes to under 4 GiB, aligned to 4");
  }
  tag(end_) = {};
}

// Makes a free block, whose neighbours are not free.
inline void Heap::link(uint32_t block, uint32_t size) {
  const uint32_t bin = bin_of(size);
  const uint32_t next = std::exchange(heads_[bin], block);
  tag(block) = {.free_below = 0, .size = size + kFree};
  tag(block + size + kTagBytes).free_below = size;
  links(block) = {.next = next, .previous = 0};
  if (next != 0) {
    links(next).previous = block;
  } else {
    filled_.set(bin);
  }
}

inline void Heap::unlink(uint32_t block, uint32_t size) {
  const auto [next, previous] = links(block);
  if (next != 0) links(next).previous = previous;
  if (previous != 0) {
    links(previous).next = next;
    return;
  }
  const uint32_t bin = bin_of(size);
  heads_[bin] = next;
  if (next == 0) filled_.clear(bin);
}

// The highest place for the object in a block that leaves nothing or a whole block below it, or 0.
inline uint32_t Heap::place(uint32_t block, uint32_t size, Request request) {
  if (size < request.size) return 0;
  const uint32_t highest = block + size - request.size;
  const uint32_t excess = (highest + request.phase) & (request.align - 1);
  if (uint64_t{excess} + kLeastBlock <= highest - block) return highest - excess;
  return ((block + request.phase) & (request.align - 1)) == 0 ? block : 0;
}

// Divides the space from `block` to the block `above`, which is in no bin, around an object.
// The object keeps a remainder above it that is too small for a block.
inline void Heap::carve(uint32_t block, uint32_t above, uint32_t object, uint32_t size) {
  const uint32_t rest = object + size + kTagBytes;
  if (above - rest >= kLeastBlock) {
    link(rest, above - rest - kTagBytes);
  } else {
    size += above - rest;
    tag(above).free_below = 0;
  }
  tag(object) = {.free_below = 0, .size = size};
  if (object != block) link(block, object - block - kTagBytes);
}

inline uint32_t Heap::search(uint32_t first_bin, Request request) {
  for (uint32_t bin = filled_.next(first_bin); bin < kBins; bin = filled_.next(bin + 1)) {
    ++stats_.attempts;
    for (uint32_t block = heads_[bin]; block != 0; block = links(block).next) {
      ++stats_.considered;
      const uint32_t size = tag(block).size - kFree;
      if (const uint32_t object = place(block, size, request)) {
        ++stats_.found;
        unlink(block, size);
        carve(block, block + size + kTagBytes, object, request.size);
        return object;
      }
    }
  }
  return 0;
}

// The object goes as low as it can, starting in the last block if that is free.
inline uint32_t Heap::grow(Request request) {
  const uint32_t spare = tag(end_).free_below;
  const uint32_t block = spare == 0 ? end_ : end_ - kTagBytes - spare;
  uint64_t object = block;
  if (((block + request.phase) & (request.align - 1)) != 0) {
    object += kLeastBlock;
    object += -(object + request.phase) & (request.align - 1);
  }
  const uint64_t end = std::max<uint64_t>(end_, object + request.size + kTagBytes);
  if (end > capacity_) return 0;

  if (spare != 0) unlink(block, spare);
  end_ = end;
  tag(end_) = {};
  carve(block, end_, object, request.size);
  return object;
}

void* Heap::alloc(uint32_t size, uint32_t align, uint32_t offset) {
  if (size > capacity_) return nullptr;
  ++stats_.allocations;
  size = std::max(kLeastSize, (size + kWord - 1) / kWord * kWord);

  uint64_t padding = 0;
  if (align <= kWord) {
    if (const uint32_t bin = bin_of(size); SmallCache::takes(bin)) {
      ++stats_.cache_lookups;
      if (const uint32_t block = cache_.get(bin)) {
        ++stats_.cache_hits;
        return base_ + block;
      }
    }
  } else if (search_ == Search::round_up) {
    size = std::max(size, align - kTagBytes);
  } else if (search_ == Search::padded) {
    padding = uint64_t{align} + offset + kTagBytes;
  }

  const Request request = {size, align,
                           static_cast<uint32_t>(reinterpret_cast<uintptr_t>(base_) + offset)};
  uint32_t object = search(bin_of(size + padding), request);
  if (object == 0) object = grow(request);
  return object == 0 ? nullptr : base_ + object;
}

inline void Heap::coalesce(uint32_t block) {
  auto [below, size] = tag(block);
  const uint32_t above = block + size + kTagBytes;
  if (const uint32_t word = tag(above).size; (word & kFree) != 0) {
    unlink(above, word - kFree);
    size += kTagBytes + word - kFree;
  }
  if (below != 0) {
    block -= kTagBytes + below;
    unlink(block, below);
    size += kTagBytes + below;
  }
  link(block, size);
}

void Heap::free(void* object) {
  uint32_t block = static_cast<std::byte*>(object) - base_;
  if (const uint32_t bin = bin_of(tag(block).size); SmallCache::takes(bin)) {
    block = cache_.put(bin, block);
  }
  if (block != 0) coalesce(block);
}

void Heap::flush() {
  while (const uint32_t block = cache_.get_any()) coalesce(block);
}

std::vector<Extent> Heap::audit() const {
  const auto require = [](bool condition, const char* fault) {
    if (!condition) throw std::logic_error(fault);
  };

  std::vector<Extent> extents;
  size_t unlisted = 0;
  uint32_t below = 0;
  for (uint32_t block = kTagBytes;; block += extents.back().size + kTagBytes) {
    require(tag(block).free_below == below, "a tag is wrong about the block below");
    if (block == end_) break;
    const bool is_free = (tag(block).size & kFree) != 0;
    const uint32_t size = tag(block).size & ~kFree;
    require(size >= kLeastSize && size <= end_ - block - kTagBytes, "a block has a bad size");
    require(!is_free || below == 0, "two free blocks are neighbours");
    extents.push_back({base_ + block, size, is_free});
    unlisted += is_free ? 1 : 0;
    below = is_free ? size : 0;
  }

  for (uint32_t bin = 0; bin < kBins; ++bin) {
    require((filled_.next(bin) == bin) == (heads_[bin] != 0), "the bitmap is wrong");
    for (uint32_t block = heads_[bin], previous = 0; block != 0; block = links(block).next) {
      require(unlisted-- > 0 && (tag(block).size & kFree) != 0, "a listed block is not free");
      require(bin_of(tag(block).size - kFree) == bin, "a block is in the wrong bin");
      require(links(block).previous == std::exchange(previous, block), "a list is broken");
    }
  }
  require(unlisted == 0, "a free block is in no bin");
  return extents;
}

}  // namespace zonesim::heap

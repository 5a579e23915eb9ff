// A binned heap with the design of VPP's mheap, written from a description of it. A request tries:
//
//   1. the small-object cache, unless it is aligned
//   2. the bins that are not empty, upwards, walking each one's list in order
//   3. growth
//
// The heap is a row of blocks, [tag][data][tag][data]...[tag], ended by a tag with no data.
// No two free blocks are neighbours; one in the small-object cache does not count as free.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/commands/study/aligned_heap/heap/bins.h"
#include "sim/commands/study/aligned_heap/heap/small_cache.h"

namespace zonesim::heap {

inline constexpr uint32_t kTagBytes = 8;

// Bins know size but not alignment. These differ in what they do about that.
enum class Search : uint8_t {
  original,  // nothing
  round_up,  // a small aligned request grows to align - 8, so that such blocks tile
  padded,    // the search starts at size + align + offset + 8, where a block has room to spare
};

struct Stats {
  uint64_t allocations = 0;
  uint64_t cache_lookups = 0;
  uint64_t cache_hits = 0;
  uint64_t attempts = 0;    // bins searched
  uint64_t considered = 0;  // blocks examined in them
  uint64_t found = 0;       // attempts that ended in a block

  uint64_t rejected() const { return considered - found; }
};

struct Extent {
  const std::byte* data;
  size_t size;
  bool free;
};

// For one thread.
class Heap {
 public:
  // The heap grows within `memory`, which is word-aligned and holds 8 bytes to under 4 GiB.
  // Throws std::invalid_argument otherwise.
  Heap(std::span<std::byte> memory, Search search);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  // (address + offset) % align == 0, where `align` is a power of two from 4 up, and `offset` a
  // multiple of 4 below it. Null when the memory is used up.
  void* alloc(uint32_t size, uint32_t align = kWord, uint32_t offset = 0);
  void free(void* object);
  // Frees what the small-object cache holds.
  void flush();

  const Stats& stats() const { return stats_; }
  // How far the heap has grown.
  size_t bytes() const { return end_; }
  // Every block, in address order. Throws std::logic_error if tags, lists and bitmap disagree.
  std::vector<Extent> audit() const;

 private:
  // A block is named by the offset of its data, so 0 is none.
  struct Tag {
    uint32_t free_below;  // the size of the block below if that is free, else 0
    uint32_t size;        // of the data; kFree is added while the block is in a bin
  };
  struct Links {
    uint32_t next;
    uint32_t previous;
  };
  struct Request {
    uint32_t size;
    uint32_t align;
    uint32_t phase;  // (block + phase) % align == 0
  };
  static constexpr uint32_t kFree = 1;
  static constexpr uint32_t kLeastBlock = kTagBytes + kLeastSize;
  static_assert(sizeof(Tag) == kTagBytes && sizeof(Links) == kLeastSize);

  Tag& tag(uint32_t block) const { return *reinterpret_cast<Tag*>(base_ + block - kTagBytes); }
  Links& links(uint32_t block) const { return *reinterpret_cast<Links*>(base_ + block); }

  static uint32_t place(uint32_t block, uint32_t size, Request request);
  uint32_t search(uint32_t first_bin, Request request);
  uint32_t grow(Request request);
  void carve(uint32_t block, uint32_t above, uint32_t object, uint32_t size);
  void coalesce(uint32_t block);
  void link(uint32_t block, uint32_t size);
  void unlink(uint32_t block, uint32_t size);

  std::byte* base_;
  uint32_t capacity_;
  uint32_t end_ = kTagBytes;  // the block with no data
  Search search_;
  Stats stats_;
  BinMap filled_;
  std::array<uint32_t, kBins> heads_ = {};
  SmallCache cache_;
};

}  // namespace zonesim::heap
